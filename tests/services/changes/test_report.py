"""What the report of changes tells a member."""

from tests.support.client import CURATE, NAMES, SPECIES
from tests.support.databases import BRONZE, OSCAR, PANDA, SWORDTAIL, SWORDTAIL_TYPO, ZEBRA
from tests.support.marks import on, on_ours


def report(agent, proposal_id=None):
    period = {"proposal_id": proposal_id} if proposal_id else {"since": "2020-01-01"}
    return agent.ok(SPECIES, "export", kind="changes", format="markdown", **period)["content"]


def rows(text):
    """The cells of its tables, without their headings or marks."""
    lines = (line for line in text.replace("*", "").splitlines() if line.startswith("|"))
    cells = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    return [each for each in cells if each[-1] not in ("Why", "---")]


def points(group_id, base_points):
    return {"tool": SPECIES, "operation": "update", "group_id": group_id, "base_points": base_points}


def merge(stays, goes):
    return {"operation": "merge", "canonical_group_id": stays, "defunct_group_id": goes, "force": True}


def propose(agent, *items, **options):
    return agent.ok(CURATE, "batch", items=list(items), propose=True, **options)["proposal_id"]


@on_ours
def test_a_species_is_counted_once_with_its_first_and_last_points(agent):
    rules = {"Corydoras": 20, "Corydoras panda": 5, "Corydoras aeneus": 5}
    propose(agent, *({"operation": "set_rule", "taxon": each, "base_points": rules[each]} for each in rules))
    text = report(agent, 1)
    assert rows(text) == [["10 → 5 points", "Panda Cory (Corydoras panda)", "Rule for Corydoras panda"]]
    assert "This concerns 1 species." in text and "none of this has happened yet" in text
    assert "- **Rule for Corydoras:** 20 points." in text


@on_ours
def test_changes_that_were_undone_come_to_nothing(agent):
    agent.undo(agent.ok(CURATE, "batch", items=[merge(PANDA, BRONZE), points(OSCAR, 5)], reason="A slip"))
    agent.undo(agent.ok(CURATE, "set_rule", taxon="Danio", base_points=15))
    agent.undo(agent.ok(SPECIES, "delete", group_id=ZEBRA))
    agent.ok(CURATE, "queue_research", group_id=PANDA)
    text = report(agent)
    assert "Nothing has changed" in text and "##" not in text


@on("portal", "bound")
def test_a_merged_species_gets_the_points_and_name_that_it_ends_with(agent):
    agent.ok(CURATE, "batch", items=[merge(BRONZE, PANDA)])
    agent.ok(CURATE, "batch", items=[merge(OSCAR, BRONZE)])
    agent.ok(CURATE, "rename", group_id=OSCAR, new_canonical_species_name="crassipinnis")
    text = report(agent)
    assert rows(text) == [
        ["10 → 15 points", "Panda Cory (Corydoras panda), now under Astronotus crassipinnis", "Listed twice"],
        ["5 → 15 points", "Bronze Cory (Corydoras aeneus), now under Astronotus crassipinnis", "Listed twice"],
        ["4 awards", "Panda Cory (Corydoras panda)", "Fat Oscar (Astronotus crassipinnis)", "Listed twice"],
    ]
    assert "removed" not in text and "_" not in text and "Member" not in text


@on_ours
def test_later_changes_do_not_alter_the_report_of_a_decided_proposal(agent):
    agent.ok(CURATE, "decide", proposal_id=propose(agent, merge(BRONZE, PANDA)), approve=True)
    before = report(agent, 1)
    agent.ok(NAMES, "add", group_id=BRONZE, common_name="Tin Cory", preferred=True)
    agent.ok(CURATE, "batch", items=[points(BRONZE, 85), merge(OSCAR, BRONZE)])
    assert report(agent, 1) == before and rows(before)[0][0] == "10 → 5 points"


@on_ours
def test_stale_items_share_one_heading_and_each_says_why(agent):
    propose(agent, points(PANDA, 20), points(OSCAR, 20))
    agent.ok(CURATE, "batch", items=[points(PANDA, 15), points(OSCAR, 5)])
    _, stale = report(agent, 1).split("## Out of date")
    assert stale.startswith(": 2 items\n\nIt would no longer") and "is 15 now" in stale and "is 5 now" in stale


@on_ours
def test_items_that_are_not_applied_are_told_apart(agent):
    propose(agent, points(PANDA, 20), points(OSCAR, 20), merge(SWORDTAIL, SWORDTAIL_TYPO))
    agent.ok(SPECIES, "update", group_id=PANDA, base_points=15)
    waiting, stale = report(agent, 1).split("## Out of date: 1 item")
    assert "panda" not in waiting and "was 10 when this was proposed, and is 15 now" in stale

    decided = agent.ok(CURATE, "decide", proposal_id=1, approve=True, skip=[1], swap=[2])
    assert "1 merge the other way round" in decided["message"]
    done, skipped = report(agent, 1).split("## Skipped: 1 item")
    assert "1 item skipped; 1 item out of date." in done and "Astronotus" not in done
    assert "(*Xiphophorus hellerii*), now under *X. helleri*" in done
    assert rows(skipped) == [["15 → 20 points", "Oscar (Astronotus ocellatus)", ""]]

    agent.undo(decided)
    assert "Xiphophorus" not in report(agent, 1).split("## Applied, and undone since: 1 item")[0]


@on_ours
def test_a_proposal_that_was_turned_down_changes_nothing(agent):
    agent.ok(CURATE, "decide", proposal_id=propose(agent, points(OSCAR, 20)), approve=False, reason="Too easy")
    top, items = report(agent, 1).split("## Turned down: 1 item")
    assert top.startswith("# Proposal 1\n") and "“Too easy” Nothing changes." in top and "15 → 20" in items


@on_ours
def test_a_proposed_import_shows_its_new_species_and_the_rows_that_it_refused(agent):
    content = "scientific_name,species_type,program_class,base_points\n"
    content += "Betta imbellis,Fish,Anabantoids,10\nBetta pugnax,Fish,Anabantoids,lots\n"
    agent.ok(SPECIES, "import", content=content, continue_on_error=True, propose=True)
    added, refused = report(agent, 1).split("## Rows that were refused")
    assert "*Betta imbellis*" in added and ", Anabantoids, 10 points\n" in added
    assert "- Row 3: Betta pugnax: points 'lots' is not a whole number" in refused


@on_ours
def test_removing_a_rule_or_a_doubled_name_is_no_loss(agent, db):
    agent.ok(CURATE, "set_rule", taxon="Danio", base_points=15)
    db.sql(f"INSERT INTO species_common_name (group_id, common_name) VALUES ({OSCAR}, 'Astronotus ocellatus')")
    db.sql("UPDATE mcp_change SET at = '2019-01-01'")
    agent.ok(CURATE, "set_rule", taxon="Danio", remove=True)
    agent.ok(CURATE, "accept", checks=["scientific_as_common"])
    text = report(agent)
    assert "No species’ points change" in text and "no longer gives 15 points. Its species keep what they have" in text
    assert "keeps the name “Astronotus ocellatus”, which was listed twice." in text


@on_ours
def test_many_species_that_change_alike_go_on_in_the_appendix(agent):
    names = [f"Betta sp. 'Locality {number}'" for number in range(10, 42)]
    content = "scientific_name,species_type,program_class,base_points\n"
    agent.ok(SPECIES, "import", content=content + "".join(f"{name},Fish,Anabantoids,5\n" for name in names))
    agent.ok(CURATE, "set_rule", taxon="Betta", base_points=20, propose=True)
    front, appendix = report(agent, 1).split("### 5 → 20 points, continued")
    assert "; and 2 more in the appendix" in front and (front.count("Locality"), appendix.count("Locality")) == (30, 2)


@on_ours
def test_a_species_that_a_proposal_creates_and_renames_is_one_species(agent):
    fields = {"canonical_genus": "Betta", "canonical_species_name": "imbelis", "species_type": "Fish"}
    create = {"tool": SPECIES, "operation": "create", "program_class": "Anabantoids", **fields}
    propose(
        agent, create, {"operation": "rename", "species": "Betta imbelis", "new_canonical_species_name": "imbellis"}
    )
    text = report(agent, 1)
    assert "Added to the list (1)" in text and "*Betta imbellis*" in text and "imbelis" not in text


@on_ours
def test_an_item_whose_species_is_gone_is_explained_without_ids(agent):
    propose(agent, points(ZEBRA, 20))
    agent.ok(SPECIES, "delete", group_id=ZEBRA)
    text = report(agent, 1)
    assert "has been taken off the list" in text and str(ZEBRA) not in text.split("## Out of date")[1]
