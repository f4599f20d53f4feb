"""Tables, opening and migrating, and the unit of work with its journal."""
