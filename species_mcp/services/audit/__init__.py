"""The audit: checks that find faults in the catalogue and suggest fixes. Suggestions are never stored."""
