"""Another name for the command `python -m species_mcp.operations.manual`, which scripts may rely on."""

import runpy

if __name__ == "__main__":
    runpy.run_module("species_mcp.operations.manual", run_name="__main__")
