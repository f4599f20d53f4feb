"""An imitation of the awards portal, which treats its file as the real one does."""

import sqlite3
from contextlib import closing, contextmanager

from tests.support.databases import APPROVED


class Portal:
    """Foreign keys are off. A single statement waits a second for a lock, and a transaction does not wait at all."""

    def __init__(self, db):
        self.db = db

    @contextmanager
    def transaction(self):
        """It begins deferred and reads first, so SQLite refuses its first write at once if the lock is taken."""
        with closing(sqlite3.connect(self.db.location, timeout=1, isolation_level=None)) as connection:
            connection.execute("BEGIN")
            connection.execute("SELECT count(*) FROM submissions").fetchall()
            yield connection
            connection.execute("COMMIT")

    def submit(self, member, latin, common):
        """A submission has only its typed names until it is approved. Returns its id."""
        self.db.insert("submissions", member_id=member, species_latin_name=latin, species_common_name=common)
        return self.db.value("SELECT max(id) FROM submissions")

    def approve(self, submission_id, group_id, common=None, scientific=None):
        """Links the submission to the names given, or else to the species' alphabetically first ones."""
        links = {"species_id": group_id} if self.db.is_bound else {}
        kinds = {"common_name": common, "scientific_name": scientific}
        kinds = {kind: text for kind, text in kinds.items() if self.db.has("submissions", f"{kind}_id")}
        with self.transaction() as connection:
            for kind, text in kinds.items():
                query = f"SELECT {kind}_id FROM species_{kind} WHERE group_id = ?1 AND coalesce(?2, {kind}) = {kind}"
                found = connection.execute(f"{query} ORDER BY {kind}", [group_id, text]).fetchall()
                links[f"{kind}_id"] = found[0][0] if found else None
            connection.execute(
                f"UPDATE submissions SET {' = ?, '.join(links)} = ?, approved_on = ?, points = 10 WHERE id = ?",
                [*links.values(), APPROVED, submission_id],
            )

    def award(self, member, group_id, common=None, scientific=None):
        submission_id = self.submit(member, scientific, common)
        self.approve(submission_id, group_id, common, scientific)
        return submission_id

    def species_credited(self, submission_id):
        if self.db.is_bound:
            return {self.db.value("SELECT species_id FROM submissions WHERE id = ?", submission_id)} - {None}
        query = """SELECT group_id FROM submissions JOIN species_{0} USING ({0}_id) WHERE id = ?"""
        return {
            row[0]
            for kind in ("common_name", "scientific_name")
            for row in self.db.sql(query.format(kind), submission_id)
        }

    def delete_species(self, group_id):
        """Leaves the species' names and all else behind."""
        self.db.sql("DELETE FROM species_name_group WHERE group_id = ?", group_id)


@contextmanager
def holding_the_lock(db):
    with closing(db.connect()) as other:
        other.execute("BEGIN IMMEDIATE")
        yield other
