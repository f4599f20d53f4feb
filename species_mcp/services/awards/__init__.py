"""Importing, correcting and exporting a club's breeding records."""
