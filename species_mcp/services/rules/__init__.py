"""A club's classes and rules, and what they give a species."""
