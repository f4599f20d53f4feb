"""Pure functions on names. Nothing here knows of a database."""
