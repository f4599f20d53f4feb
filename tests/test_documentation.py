"""The docs and `help` are true to the product."""

import json
import re
import shlex
import subprocess
import sys
import zipfile
from contextlib import nullcontext

import pytest

from species_mcp import open_catalogue
from species_mcp.calls.call import Caller
from species_mcp.cli.grammar import build_parser, main
from species_mcp.operations import TOOLS
from tests.conftest import ROOT
from tests.support.client import CURATE, NAMES, SPECIES, connect
from tests.support.databases import Db
from tests.support.files import workbook
from tests.support.services import gbif_match

OPERATIONS = [(tool.name, name) for tool in TOOLS.values() for name in tool.operations]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r'^(species-mcp |{"operation")', re.M)
LONG_RUNNING = ("serve", "review", "build-taxonomy")
JSON_TYPES = {"integer": int, "number": (int, float), "string": str, "boolean": bool, "object": dict, "any": object}


def assert_fits(value, shape):
    if isinstance(shape, dict):
        fields = {name.rstrip("?"): item for name, item in shape.items()}
        assert {name for name in shape if not name.endswith("?")} <= value.keys() <= fields.keys()
        for name, item in value.items():
            assert_fits(item, fields[name])
    elif isinstance(shape, list):
        for item in value:
            assert_fits(item, shape[0])
    elif value is not None or not shape.endswith((" or null", "any")):
        assert isinstance(value, JSON_TYPES[shape.split()[0]])


@pytest.fixture
def starter(tmp_path, home, authorities):
    """The starter catalogue, and the few things beside it that the examples refer to."""
    (tmp_path / "checklist.csv").write_text("name,accepted name\nBrachydanio rerio,Danio rerio")
    authorities.answer = lambda request: gbif_match("Danio rerio")
    with connect(None, data_dir=tmp_path) as agent:
        Db(next(home.rglob("catalogue.db"))).insert("submissions", member_id=1, species_latin_name="Zebra")
        yield agent


def test_the_reference_page_is_current():
    command = [sys.executable, "-X", "utf8", "-m", "species_mcp.operations.manual"]
    printed = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    assert (ROOT / "docs" / "operations.md").read_text(encoding="utf-8") == printed


@pytest.mark.parametrize(("tool", "operation"), OPERATIONS)
def test_each_example_runs_and_answers_as_help_says(starter, tool, operation):
    described = starter.ok(tool, "help", topic=operation)
    example = described["example"]
    if operation == "unmerge":
        starter.ok(
            tool, "merge", canonical_group_id=1, **{name: example[name] for name in example if name != "operation"}
        )
    if operation == "decide":
        starter.ok(SPECIES, "update", group_id=1, base_points=20, propose=True)
    if example.pop("preview", False):
        starter.ok(tool, example["operation"], **example, preview=True)
    answer = starter.ok(tool, example.pop("operation"), **example)
    assert_fits({k: v for k, v in answer.items() if k not in ("success", "warnings", "hints")}, described["result"])


def test_help_lists_operations_and_finds_those_of_other_tools(starter):
    assert list(starter.ok(NAMES, "help")["operations"]) == list(TOOLS[NAMES].operations)
    assert starter.ok(SPECIES, "help", topic="merge_species_groups")["tool"] == CURATE
    assert starter.faulty_fields(SPECIES, "help", topic="explode") == ["topic"]


def test_the_readmes_call_gives_the_answer_it_shows(starter):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    call, answer = (json.loads(block) for block in re.findall(r"```json\n(.*?)```", readme, re.S))
    tool = next(name for name, each in TOOLS.items() if call["operation"] in each.operations)
    assert starter.ok(tool, call.pop("operation"), **call) == answer


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES[1:] if page.name != "operations.md" and EXAMPLE.search(page.read_text("utf-8"))],
    ids=lambda page: page.name,
)
def test_a_pages_examples_run_as_written(page, tmp_path, capsys):
    """They run in order, on the starter catalogue, beside the files that they name. Servers are only parsed."""
    text = page.read_text(encoding="utf-8")
    calls = [json.loads(block) for block in re.findall(r'```json\n({"operation".*?)```', text, re.S)]
    commands = [shlex.split(line, comments=True)[1:] for line in re.findall(r"^species-mcp .*", text, re.M)]
    assert [build_parser().parse_args(words) for words in commands] or calls
    commands = [words for words in commands if words[0] not in LONG_RUNNING and "://" not in " ".join(words)]
    (tmp_path / "cares.csv").write_text("Species\nPoecilia wingei")
    (tmp_path / "points-list.xlsx").write_bytes(workbook(List=[["Species", "Points"], ["Danio rerio", 10]]))
    with zipfile.ZipFile("fishbase.zip", "w") as archive:
        archive.writestr("taxon.csv", "name,accepted name\nBrachydanio rerio,Danio rerio")
    open_catalogue("club.db").close()
    assert [words for words in commands if main(words)] == [], capsys.readouterr()
    with open_catalogue() if calls else nullcontext() as catalogue:
        for call in calls:
            tool = next(name for name, each in TOOLS.items() if call["operation"] in each.operations)
            tool = CURATE if call["operation"] == "batch" else tool
            assert catalogue.run(tool, call, Caller("tests")).body["success"]


def test_every_command_and_flag_is_documented():
    manual = (ROOT / "docs" / "command-line.md").read_text(encoding="utf-8")
    commands = build_parser()._subparsers._group_actions[0].choices
    flags = {flag for sub in commands.values() for flag in re.findall(r"--[a-z-]+", sub.format_usage())}
    assert {*(f"`{name}" for name in commands), *flags} - set(re.findall(r"--[a-z-]+|`[a-z][a-z-]*", manual)) == set()


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    def anchors(path):
        headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"
