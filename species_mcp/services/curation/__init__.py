"""Restructuring the catalogue: merge, unmerge, split, rename, and setting rules."""
