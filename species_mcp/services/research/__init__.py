"""Handing out species to research, and validating what agents find. The server itself researches nothing."""
