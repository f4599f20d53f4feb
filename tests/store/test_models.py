"""A stored model changes only through the unit of work."""

from contextlib import closing

import pytest

from species_mcp.store.database import open_database
from species_mcp.store.journal import Author
from species_mcp.store.tables import Species


def test_a_stored_model_is_read_only_and_says_how_to_change_its_row(tmp_path):
    def edit(work):
        new = Species(canonical_genus="Corydoras", canonical_species_name="panda", program_class="Catfish")
        new.base_points = 5
        added = work.add(new)
        for stored in (added, work.get(Species, added.group_id)):
            with pytest.raises(AttributeError, match=r"Species is read-only.*db\.change\(model, base_points="):
                stored.base_points = 10
            assert stored.base_points == 5
        work.change(added, base_points=10)
        return added.base_points, work.get(Species, added.group_id).base_points

    with closing(open_database(str(tmp_path / "club.db"))) as database:
        assert database.write(edit, Author("test", "edit")).result == (10, 10)
