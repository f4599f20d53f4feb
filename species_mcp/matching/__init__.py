"""From a name as someone typed it to the species that it may mean, with reasons."""
