"""Building the taxonomy from open data and the project's own tables."""
