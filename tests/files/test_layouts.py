"""The rows that pages, workbooks, nested JSON and plain text are laid out as."""

import json

import pytest

from species_mcp.files.formats import read_file
from species_mcp.services.sheets.columns import Headings
from tests.support.files import workbook

ROW = "<tr><td>Danio rerio<td>5"
ZEBRA, BETTA = ["Danio rerio", "5"], ["Betta rubra", "20"]
BOTH_WAYS = [["Fish", "", *ZEBRA], ["Fish", "", *BETTA]]
OWN_LISTS = {
    "name": "Danio rerio",
    "plants": ["Java fern"],
    "items": [],
    "synonyms": [{"scientific_name": "Brachydanio rerio"}],
}
LAYOUTS = {
    "a figure": (f"<figure><table>{ROW}</table></figure>", [ZEBRA]),
    "a style": (f"<style>td {{}}</style><table>{ROW}", [ZEBRA]),
    "Sheets' clipboard": (f"<google-sheets-html-origin><table>{ROW}", [ZEBRA]),
    "Windows' clipboard": (f"Version:1.0\r\nStartHTML:0105\r\n<html><table>{ROW}", [ZEBRA]),
    "rows without a table": (f"<col width=64>{ROW}", [ZEBRA]),
    "italics in a CSV file": ("<i>Danio rerio</i>,5", [["<i>Danio rerio</i>", "5"]]),
    "an unclosed footnote": ("<table><tr><td>Danio rerio<sup>1<td>5<tr><td>Betta rubra<td>20", [ZEBRA, BETTA]),
    "blocks in a cell": ("<table><td><div>Zebra</div><div>Danio</div><td>5", [["Zebra\nDanio", "5"]]),
    "a span both ways": (
        "<table><tr><td rowspan=2 colspan=2>Fish<td>Danio rerio<td>5<tr><td>Betta rubra<td>20",
        BOTH_WAYS,
    ),
    "a merge both ways": (workbook(lambda book: book.active.merge_cells("A1:B2"), List=BOTH_WAYS), BOTH_WAYS),
    "a span ends with its group": (f"<table><thead><tr><th rowspan=3>Name<tbody>{ROW}", [["Name"], ZEBRA]),
    "a span to the end, past a short row": (
        "<table><tr><td>Danio rerio<td>x<td rowspan=0>5<tr><td>Betta rubra",
        [["Danio rerio", "x", "5"], ["Betta rubra", "", "5"]],
    ),
    "a table inside a table": (f"<table><td><h2>Danios</h2><table>{ROW}</table></table>", [["Danios"], ZEBRA]),
    "prose with a list": (
        "<nav>Home</nav><h1>Tanks</h1><p>I keep\nthese.<ul><li>Danios<ul><li><i>Danio</i> rerio</ul></ul>a<br>b",
        [["Tanks"], ["I keep these."], ["Danios"], ["Danio rerio"], ["a"], ["b"]],
    ),
    "Markdown with a list": (
        "## Tanks\nSix tanks.  All are planted.\n- *Danio rerio*\n- Betta rubra",
        [["Tanks"], ["Six tanks.  All are planted."], ["Danio rerio"], ["Betta rubra"]],
    ),
    "a comma in brackets": ("Danio rerio (Hamilton, 1822)", [["Danio rerio (Hamilton, 1822)"]]),
    "a soft hyphen": ("Zebra\u00adbärbling", [["Zebra\u00adbärbling"]]),
    "JSON in groups": (
        json.dumps([{"name": "Danios", "points": 5, "image": "x", "kept": [{"latin": "Danio rerio"}]}]),
        [["group", "points", "latin"], ["Danios", "5", "Danio rerio"]],
    ),
    "JSON in groups of groups": (
        json.dumps([{"type": "Fish", "groups": [{"class": "Cyprinids", "species": ["Danio rerio"]}]}]),
        [["type", "class", "name"], ["Fish", "Cyprinids", "Danio rerio"]],
    ),
    "a species' own lists": (json.dumps([OWN_LISTS]), [list(OWN_LISTS), list(OWN_LISTS.values())]),
}


def sheets_of(tmp_path, content):
    (path := tmp_path / "list").write_bytes(content.encode() if isinstance(content, str) else content)
    return read_file(path, None, None, Headings("species", {}).score, [])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_its_rows(tmp_path, layout):
    content, expected = LAYOUTS[layout]
    (sheet,) = sheets_of(tmp_path, content)
    assert [cells for _, cells in sheet.lines] == expected


def test_a_long_menu_above_a_table_is_a_hidden_sheet(tmp_path):
    table, above = sheets_of(tmp_path, f"{'<li>Link' * 200}<table>{ROW}")
    assert table.lines[50:] == [(201, ZEBRA)] and above.is_hidden and len(above.lines) == 150
