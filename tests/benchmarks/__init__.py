import species_mcp.protocol  # noqa: F401 (imports FastMCP without its dependencies' warnings)
