"""Only a connection with full rights reads a file of breeding records."""

import gzip

import pytest

from tests.support.client import CURATE, NAMES, SPECIES, connect
from tests.support.files import delimited, open_document, workbook
from tests.support.processes import http_servers

RECORDS = [["Member", "Species", "Date"], ["Member 1", "Danio rerio", "2024-03-14"]]
SPECIES_LIST = [["Name", "Latin name", "Type", "Source"], ["Zebra danio", "Danio rerio", "Fish", "Breeder"]]
PAGE = "<table>" + "".join(f"<tr><td>{'<td>'.join(row)}" for row in RECORDS) + "</table>"
FILES = {
    "undated.csv": delimited([row[:2] for row in RECORDS]).encode(),
    "named.csv": delimited([["Name", "Fish", "Date"], RECORDS[1]], ";").encode("utf-16"),
    "below.csv": delimited([*SPECIES_LIST, *SPECIES_LIST[1:] * 150, *RECORDS]).encode(),
    "packed.gz": gzip.compress(delimited(RECORDS, "\t").encode()),
    "page.html": PAGE.encode(),
    "sheet.ods": open_document([["Records of Member 1"], *RECORDS]),
    "totals.xlsx": workbook(Totals=[["member", "approved_records", "total_points"], ["Member 1", 1, 5]]),
    "hidden.xlsx": workbook(
        lambda book: setattr(book["Member 1"], "sheet_state", "hidden"), List=SPECIES_LIST, **{"Member 1": RECORDS}
    ),
}
EXPORTS = ("records.csv", "records.json", "records.xlsx")
OPTIONS = [
    {},
    {"columns": {"member": "common_name", "scientific_name": "ignore", "common_name": "ignore"}},
    {"columns": {"1": "scientific_name", "2": "common_name"}},
    *({"sheet": sheet} for sheet in ("Totals", "2", "*", "Member")),
    *({"format": name} for name in ("csv", "json", "html")),
    {"encoding": "utf-16-be"},
]


@pytest.fixture
def own(tmp_path):
    with connect(tmp_path / "own.db", data_dir=tmp_path) as agent:
        agent.ok(SPECIES, "import", content="Danio rerio")
        agent.ok(SPECIES, "import", kind="submissions", content=delimited(RECORDS))
        for name in EXPORTS:
            agent.ok(SPECIES, "export", kind="submissions", path=name)
    for name, data in FILES.items():
        (tmp_path / name).write_bytes(data)
    return tmp_path / "own.db"


def is_closed(answer):
    return answer.get("error_code") == "FORBIDDEN" and "Member 1" not in str(answer)


@pytest.mark.parametrize("rights", ["read_only", "propose_only"])
def test_no_operation_or_option_opens_a_file_of_records(own, rights):
    with connect(own, data_dir=own.parent, bulk_per_minute=1000, **{rights: True}) as agent:
        for path in (*EXPORTS, *FILES):
            for options in OPTIONS:
                assert is_closed(agent.call(NAMES, "reconcile", path=path, **options)), (path, options)
            for way in ({"preview": True}, {"propose": True}):
                for kind in ("species", "submissions"):
                    assert is_closed(agent.call(SPECIES, "import", path=path, kind=kind, **OPTIONS[2], **way)), path
            assert is_closed(agent.call(CURATE, "load_checklist", path=path, preview=True)), path


def test_a_token_has_its_own_rights(own):
    tokens = {"SPECIES_MCP_TOKEN": "write", "SPECIES_MCP_PROPOSE_TOKEN": "propose", "SPECIES_MCP_READ_TOKEN": "read"}
    with http_servers(own, own.parent, "--data-dir", str(own.parent), **tokens) as (server,):
        for tool, operation, options in ((NAMES, "reconcile", {}), (SPECIES, "import", {"kind": "submissions"})):
            answers = [
                server.call(tool, operation, token=each, path="records.csv", **options) for each in tokens.values()
            ]
            assert answers[0]["success"] and is_closed(answers[1]) and is_closed(answers[2])


def test_a_file_that_hides_its_headers_gives_nothing_away(own):
    (own.parent / "twice.json").write_text('{"Member 1": {"species": "Danio rerio"}, "Member 1": {}}')
    (own.parent / "wide.csv").write_bytes(delimited(RECORDS).encode("utf-16-le"))
    (own.parent / "mail.txt").write_text(f"Dear all, {PAGE}")
    (own.parent / "bare.csv").write_text(delimited(RECORDS[1:]))
    with connect(own, data_dir=own.parent, propose_only=True) as agent:
        refusal = agent.refused("VALIDATION_ERROR", NAMES, "reconcile", path="twice.json", format="csv")
        assert "may hold breeding records" in refusal["error"] and "Member 1" not in str(refusal)
        refusal = agent.refused("VALIDATION_ERROR", NAMES, "reconcile", path="wide.csv", encoding="utf-16-le")
        assert "may hold breeding records" in refusal["error"] and "Member 1" not in str(refusal)
        assert is_closed(agent.call(NAMES, "reconcile", path="mail.txt", format="html"))
        assert is_closed(agent.call(SPECIES, "import", kind="submissions", path="bare.csv"))


def test_lists_of_species_and_pasted_records_stay_open(own):
    (own.parent / "list.csv").write_text(delimited([["Member:", "Member 2"], *SPECIES_LIST]))
    pasted = delimited(RECORDS).replace("Member 1", "Member 2")
    with connect(own, data_dir=own.parent, propose_only=True) as agent:
        for source in ({"path": "list.csv"}, {"content": pasted}):
            assert agent.ok(NAMES, "reconcile", **source)["results"][0]["canonical_name"] == "Danio rerio"
        assert agent.ok(SPECIES, "import", kind="submissions", content=pasted)["item_count"] == 1
