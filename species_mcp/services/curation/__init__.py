"""Restructuring the catalogue and looking back on it: merge, rename, history and undo."""
