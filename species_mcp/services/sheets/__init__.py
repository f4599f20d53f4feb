"""Finding the rows and columns of a sheet as people write it, and reading its cells."""
