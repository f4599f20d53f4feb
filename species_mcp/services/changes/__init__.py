"""What a change does, running changes as items, proposals, history and undo."""
