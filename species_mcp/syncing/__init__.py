"""Asking the authorities about the catalogue's species, and keeping what they say."""
