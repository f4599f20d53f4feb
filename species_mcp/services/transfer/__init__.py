"""Importing and exporting: what a file's rows mean for the catalogue."""
