"""The catalogue in memory: derived from the tables, and kept in step with them."""
