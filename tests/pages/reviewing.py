"""Using the review page as a volunteer does."""

import re
from contextlib import contextmanager
from pathlib import Path

from tests.support.client import CURATE, NAMES, connect
from tests.support.databases import BRONZE, OSCAR, PANDA, SWORDTAIL, SWORDTAIL_TYPO

HOST = Path(__file__).with_name("host.html").as_uri()
HOSTILE = "</script><img src=x onerror=alert(1)>"
MERGE = {"canonical_group_id": SWORDTAIL, "defunct_group_id": SWORDTAIL_TYPO}
ITEMS = [
    *({"operation": "update", "group_id": each, "base_points": 20} for each in (PANDA, BRONZE, OSCAR)),
    {"tool": NAMES, "operation": "add", "group_id": PANDA, "common_name": HOSTILE},
    {"tool": CURATE, "operation": "merge", **MERGE},
]


class Volunteer:
    def __init__(self, frame):
        self.frame, self.find = frame, frame.locator

    def settled(self):
        self.frame.wait_for_function("() => document.querySelector('main').ariaBusy === 'false'")
        return self

    def go(self, tab):
        self.find("#tabs").get_by_role("button", name=tab).click()
        self.find("h1", has_text=tab).wait_for()
        return self.settled()

    def press(self, name, within=None):
        (within or self.find("main, footer")).get_by_role("button", name=name).first.click()
        return self

    def is_told(self, text):
        self.find(".notice", has_text=text).wait_for()
        return self.settled()

    def open_proposal(self, title):
        self.press(title).find("h1", has_text=title).wait_for()
        return self.settled()

    def card(self, text):
        return self.find(".card", has=self.find("h3", has_text=text))

    def jargon(self):
        return re.findall(r"\S*(?:\w_\w|\\x|[{}]|null|undefined|\w=\w\w\w\w\b)\S*", self.find("body").inner_text())


@contextmanager
def app(page, db, **settings):
    """Gives a function that calls curate_taxonomy as a model would, and returns the app beside that call."""
    with connect(db, **settings) as agent:

        def call_tool(name, arguments):
            return agent.run("call_tool_mcp", name, arguments).model_dump(mode="json", exclude_none=True)

        def beside(**arguments):
            tool = next(each for each in agent.run("list_tools") if each.name == CURATE)
            html = agent.run("read_resource", tool.meta["ui"]["resourceUri"])[0].text
            page.goto(HOST)
            page.evaluate("(given) => open(...given)", [html, arguments, call_tool(CURATE, arguments)])
            page.frame_locator("iframe").locator(".in-app").wait_for()
            return Volunteer(page.frames[1])

        page.expose_function("callTool", call_tool)
        yield beside
        # The page may still be counting, and must not call a server that has gone.
        page.goto("about:blank")


def propose(club):
    club.species.batch(items=ITEMS, propose=True, reason=f"January {HOSTILE}")


def add_species(db, name, *common_names, points=5):
    genus, epithet = name.split(" ", 1)
    fields = {"species_type": "Fish", "program_class": "Livebearers", "base_points": points}
    db.insert("species_name_group", canonical_genus=genus, canonical_species_name=epithet, **fields)
    group_id = db.value("SELECT max(group_id) FROM species_name_group")
    for each in common_names:
        db.insert("species_common_name", group_id=group_id, common_name=each)
    return group_id


def points_of(db, *group_ids):
    return [db.value("SELECT base_points FROM species_name_group WHERE group_id = ?", each) for each in group_ids]


def swordtails(db):
    return [each for (each,) in db.sql("SELECT group_id FROM species_name_group WHERE canonical_genus = 'Xiphophorus'")]
