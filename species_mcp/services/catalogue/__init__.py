"""Species, their names and classes, submissions, and search."""
