"""The table of operations, and running one. Both doors, MCP and the command line, come through here."""
