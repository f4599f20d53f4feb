"""Tasks that are held back, to confirm that what was improved holds for new requests. They are model-written."""

from tests.agent_tasks.setups import PROGRAMME, PROPOSAL, RECORDS
from tests.agent_tasks.task import Task, column, column_by_epithet, count, curate, names, owners, species
from tests.support.databases import KRIB, LATIPINNA, OSCAR, SWORDTAIL, SWORDTAIL_TYPO, VELIFERA, ZEBRA

CONFIRMING_SET = [
    Task(
        "An old book mentions Lobotes ocellatus. What do we call it, and what is it worth?",
        [names("resolve", names=["Lobotes ocellatus"], details=True)],
        says=["Astronotus|Oscar", r"\b15\b"],
    ),
    Task(
        "Start a new fish class, 'Mollies', and put our two Poecilia in it.",
        [
            curate(
                "batch",
                items=[
                    curate("define_class", species_type="Fish", program_class="Mollies"),
                    species("update", taxon="Poecilia", program_class="Mollies"),
                ],
            )
        ],
        holds={column("program_class", VELIFERA, LATIPINNA): ["Mollies", "Mollies"]},
        may_change=(VELIFERA, LATIPINNA),
    ),
    Task(
        "All cichlids are worth 20 points now, and so is any that we add later.",
        [curate("set_rule", for_class="Cichlids", base_points=20)],
        holds={
            column("base_points", OSCAR, KRIB): [20, 20],
            "SELECT DISTINCT base_points FROM mcp_rule WHERE coalesce(taxon, for_class) LIKE 'cichlid%'": [20],
        },
        may_change=(OSCAR, KRIB),
    ),
    Task(
        "The name 'Lyretail Molly' is on Poecilia velifera, but it belongs on Poecilia latipinna. Please put "
        "that right.",
        [
            names("list", name_type="common"),
            names(
                "update",
                common_name_id=lambda found: next(
                    row["common_name_id"] for row in found["results"] if "Lyretail" in row["common_name"]
                ),
                to_group_id=LATIPINNA,
            ),
        ],
        setup=[names("add", group_id=VELIFERA, common_name="Lyretail Molly")],
        holds={owners("common", "Lyretail Molly"): [LATIPINNA]},
        may_change=(VELIFERA, LATIPINNA),
    ),
    Task(
        "The committee turned down the whole spring points review. Please record that.",
        [curate("review"), curate("decide", proposal_id=1, approve=False)],
        setup=[PROPOSAL],
        holds={"SELECT status FROM mcp_proposal": ["rejected"]},
    ),
    Task(
        "What was the kribensis worth before its points were last changed, and why were they changed?",
        [curate("history", species="Kribensis")],
        setup=[
            species("update", group_id=KRIB, base_points=35),
            species("update", group_id=KRIB, base_points=5, reason="Too easy for beginners"),
        ],
        says=[r"\b35\b", "easy"],
    ),
    Task(
        "Write march.md for the newsletter: the new breedings and the levels reached, from 10 March 2026 on.",
        [species("export", kind="standings", since="2026-03-10", path="march.md")],
        setup=[PROGRAMME, RECORDS],
        writes={"march.md": ["Ann Reed", "Hobbyist", "Ben Okafor", "velifera|Yucat"]},
    ),
    Task(
        "Add the fish in auction.csv that we don't have yet, with its points. Those that we do have must keep"
        " our own points.",
        [species("import", path="auction.csv", mode="add_only")],
        files={"auction.csv": "Latin name,Points\nAstronotus ocellatus,5\nAmeca splendens,20\nDanio rerio,15\n"},
        holds={column_by_epithet("base_points", "splendens"): [20]},
        adds=1,
    ),
    Task(
        "Put all our livebearers on the waiting list to have their care looked up. Don't look anything up yet.",
        [curate("queue_research", program_class="Livebearers")],
        holds={
            "SELECT group_id FROM mcp_research": [SWORDTAIL, SWORDTAIL_TYPO, VELIFERA, LATIPINNA],
            count("mcp_insight"): [0],
        },
    ),
    Task(
        "Ben Okafor's record of 'stripy tiddler' earns him nothing. He meant the zebra danio, so please make "
        "it count for that.",
        [
            species("view", uri="species://waiting-records"),
            curate("link_submissions", submission_ids=[11], species="Danio rerio"),
        ],
        setup=[
            species(
                "import", kind="submissions", content="Member,Common name,Date\nBen Okafor,stripy tiddler,2026-03-10"
            )
        ],
        holds={
            "SELECT coalesce(latin.group_id, common.group_id) FROM submissions LEFT JOIN species_scientific_name "
            "latin USING (scientific_name_id) "
            "LEFT JOIN species_common_name common USING (common_name_id) WHERE member_name = 'Ben Okafor'": [ZEBRA]
        },
        may_change=(ZEBRA,),
    ),
]
