from species_mcp.cli import main

raise SystemExit(main())
