"""The built-in taxonomy: its data, reading it, telling which taxon a name means, and building it."""
