"""Checks: small functions from the catalogue to suggestions. Only dismissals are ever stored."""
