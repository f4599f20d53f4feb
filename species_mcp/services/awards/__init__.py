"""Breeding records."""
