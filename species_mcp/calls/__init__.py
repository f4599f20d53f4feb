"""How any operation is run: its arguments, its transaction and its answer."""
