"""The rules of the catalogue, in one folder for each feature."""
