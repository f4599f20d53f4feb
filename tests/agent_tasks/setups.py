"""Calls that set up more than one task."""

from tests.agent_tasks.task import curate, species

MERGE_SWORDTAILS = curate("merge", canonical_species="Xiphophorus hellerii", defunct_species="Xiphophorus helleri")
PROGRAMME = curate(
    "set_program", program={"name": "Breeders", "levels": [{"name": "Hobbyist", "needs": [{"points": 25}]}]}
)
RECORDS = species(
    "import",
    kind="submissions",
    content="Member,Species,Date\nAnn Reed,Astronotus ocellatus,2026-01-13\nAnn Reed,Danio rerio,2026-01-13\n"
    "Ann Reed,Poecilia velifera,2026-03-10\nAnn Reed,Neocaridina davidi,2026-03-10\nBen Okafor,Danio rerio,2026-03-10",
)
PROPOSAL = curate(
    "batch",
    propose=True,
    reason="Spring points review",
    items=[
        species("update", species="Astronotus ocellatus", base_points=20),
        species("update", species="Danio rerio", base_points=10),
        species("update", species="Neocaridina davidi", base_points=15),
    ],
)
