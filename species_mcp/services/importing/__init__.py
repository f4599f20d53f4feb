"""Importing a list: from its rows to a plan, and from the plan to writes. Reconciling reads rows the same way."""
