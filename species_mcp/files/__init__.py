"""File formats, in and out. Nothing here knows of a database or of what a column means."""
