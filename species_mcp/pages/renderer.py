"""Filling the templates. Whatever goes into one is escaped for its format."""

import hashlib
import re
from base64 import b64encode
from datetime import date
from functools import cache
from importlib.resources import files
from itertools import groupby
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from species_mcp.files.writers import markdown_text
from species_mcp.nomenclature.red_list import CATEGORY_NAMES
from species_mcp.nomenclature.text import storable
from species_mcp.nomenclature.urls import web_address
from species_mcp.pages import words

_REVIEW_SCRIPTS = (
    *("elements.js", "wording.js", "hosts.js", "memory.js", "notices.js"),
    *("lines.js", "cards.js", "ticks.js", "groups.js", "deciding.js", "history.js", "review.js"),
)


def render(page: str, file_format: str, **data: Any) -> str:
    """The format is html or markdown."""
    template = _environment(file_format).get_template(f"{page}.{'md' if file_format == 'markdown' else 'html'}")
    return template.render(today=date.today().isoformat(), **data).encode(errors="replace").decode()


@cache
def review_page() -> str:
    shared: dict[str, object] = {"labels": words.LABELS, "kinds": words.KINDS, "upright": words.UPRIGHT}
    shared |= {
        "latinFields": words.LATIN_FIELDS,
        "records": words.RECORDS,
        "operations": words.OPERATIONS,
        "phrases": words.PHRASES,
    }
    return render("review", "html", words=shared, scripts=_REVIEW_SCRIPTS)


def review_policy() -> str:
    """The review page's Content-Security-Policy, where we serve it ourselves."""
    return f"{_policy(*_REVIEW_SCRIPTS)}; connect-src 'self'; frame-ancestors 'none'"


def _policy(*scripts: str) -> str:
    """Lets the page run its own script, and load nothing."""
    digest = b64encode(hashlib.sha256(_asset(*scripts).encode()).digest()).decode()
    allowed = f"script-src 'sha256-{digest}'; style-src 'unsafe-inline'; img-src data:"
    return f"default-src 'none'; {allowed}; base-uri 'none'; form-action 'none'"


def _asset(*names: str) -> Markup:
    return Markup("".join(files(__package__).joinpath("templates", name).read_text("utf-8") for name in names))


@cache
def _environment(file_format: str) -> Environment:
    is_html = file_format == "html"
    environment = Environment(
        loader=PackageLoader(__package__),
        # This also keeps what a macro has escaped for Markdown from being escaped again.
        autoescape=True,
        finalize=_without_controls if is_html else _as_markdown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.globals |= {
        "asset": _asset,
        "policy": _policy,
        "categories": CATEGORY_NAMES,
        "latin_fields": words.LATIN_FIELDS,
        "upright": words.UPRIGHT,
    }
    environment.filters |= {"latin": _latin, "link": _link, "label": words.label, "shown": _shown, "day": _day}
    environment.filters |= {"number": "{:,}".format, "one_line": _one_line, "alike": _alike, "plain": _plain}
    environment.filters["lines"] = _html_lines if is_html else _markdown_lines
    return environment


def _without_controls(value: object) -> object:
    return storable(value) if type(value) is str else value


def _as_markdown(value: object) -> Markup:
    return value if isinstance(value, Markup) else Markup(markdown_text(storable(str(value))))


def _one_line(text: Markup) -> Markup:
    return Markup(" ").join(text.split())


def _html_lines(text: str) -> Markup:
    return Markup("<br>").join(map(storable, text.splitlines()))


def _markdown_lines(text: str) -> Markup:
    """Keeps the line breaks of a text within a list item. No line can start a heading or a list of its own."""
    return Markup("<br>").join(map(_as_markdown, text.splitlines()))


def _plain(message: str) -> str:
    """Puts words in the place of the fields' names in a message. A quoted value stays as it is."""
    return re.sub(r"(?<![\w'])[a-z]+(_[a-z]+)+\b", lambda name: words.label(name[0]).lower(), message)


def _alike(species: list[dict[str, Any]], field: str) -> list[list[dict[str, Any]]]:
    """Groups a report's species by how this field changes. Losses come first, and values that were blank last."""

    def rank(each: dict[str, Any]) -> tuple[bool, float, str]:
        move = each["moves"][field]
        old, new = (value if isinstance(value, int | float) else 0 for value in (move["old"], move["new"]))
        told = move if field in ("base_points", "is_cares_species") else (move["new"], move["old"])
        return move["old"] is None, new - old, repr(told)

    changing = sorted((each for each in species if field in each["moves"]), key=rank)
    return [list(group) for _, group in groupby(changing, rank)]


def _latin(name: str) -> Markup:
    parts = enumerate(re.split(words.UPRIGHT, storable(name)))
    return Markup().join(Markup("<i>%s</i>") % part if part.strip() and not at % 2 else part for at, part in parts)


def _link(url: str | None) -> Markup | None:
    """An http or https address, spelt so that it needs no escaping in either format. None for any other."""
    try:
        return Markup(quote(web_address(url or ""), safe="%/:?#&=+,;@!$~").replace("&", "&amp;"))
    except ValueError:
        return None


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ", ".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)


def _day(moment: str) -> str:
    day = date.fromisoformat(moment[:10])
    return f"{day.day} {day:%B %Y}"
