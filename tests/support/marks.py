"""Choosing the layouts that a test runs on. Without a mark it runs on ours, two of the portal's and PostgreSQL."""

import pytest


def on(*layouts):
    return pytest.mark.parametrize("db", layouts, indirect=True)


without_taxonomy = pytest.mark.usefixtures("no_taxonomy")
on_portal = on("portal", "bound")
# For what the bound layout forbids or lacks.
on_unbound = on("ours", "portal", "postgres")
on_unbound_portal = on("portal")
on_bound = on("bound", "half_bound")
on_ours = on("ours")
on_every_layout = on("ours", "portal", "bound", "half_bound", "flagged", "standard", "older", "postgres")
