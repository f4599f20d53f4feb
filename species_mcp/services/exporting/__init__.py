"""The catalogue as a file, and the data of the published pages."""
