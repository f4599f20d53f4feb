"""An answer as JSON text, cut to a size that a model can read."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from pydantic_core import from_json, to_json

from species_mcp import limits


class Answer(NamedTuple):
    body: dict[str, Any]
    text: str


def encode(value: object) -> bytes:
    return to_json(value, bytes_mode="base64", inf_nan_mode="null", fallback=str)


def answer_of(body: dict[str, Any], *, may_cut: bool, inside_results: bool = False) -> Answer:
    encoded, cut = encode(body), _cut_inside_results if inside_results else _cut
    while may_cut and len(encoded) > limits.ANSWER_BYTES and cut(body, len(encoded) - limits.ANSWER_BYTES):
        encoded = encode(body)
    # Read back from the text, so that the two are equal whatever odd value another program has stored.
    return Answer(from_json(encoded), encoded.decode())


def _cut(body: dict[str, Any], excess: int) -> bool:
    """Shortens the page of results, or else the longest list in the answer. Returns False if nothing can go."""
    page = body.get("results", body.get("data"))
    if "total_count" in body and isinstance(page, list) and len(page) > 1:
        offset = body.get("next_offset", body["total_count"]) - len(page)
        _drop_tail(page, excess)
        body["returned_count"], body["next_offset"] = len(page), offset + len(page)
        return True
    lists = list(_lists_in(body))
    if not lists:
        return False
    _shorten(body, *max(lists, key=lambda place: len(encode(place[0][place[1]]))), excess)
    return True


def _cut_inside_results(body: dict[str, Any], excess: int) -> bool:
    """Shortens all the longer lists inside the results at once, since there may be a thousand of them."""
    lists = [(body, "changes")] * (len(body.get("changes", ())) > 1) + list(_lists_in(body["results"]))
    sizes = [len(encode(owner[name])) for owner, name in lists]
    longest = max(sizes, default=0)
    for (owner, name), size in zip(lists, sizes, strict=True):
        if size * 2 > longest:
            _shorten(body, owner, name, excess)
    return bool(lists)


def _shorten(body: dict[str, Any], owner: dict[str, Any], name: str, excess: int) -> None:
    # Named as the contract names counts: common_names has common_name_count.
    owner.setdefault(f"{name.removesuffix('s')}_count", len(owner[name]))
    owner[name], length = list(owner[name]), len(owner[name])
    _drop_tail(owner[name], min(excess, len(encode(owner[name])) // 2))
    body["truncated"] = True
    if owner is body and name == "changes":
        body["next_offset"] = body.get("next_offset", body["change_count"]) - (length - len(body[name]))


def _drop_tail(items: list[Any], excess: int) -> None:
    while excess > 0 and len(items) > 1:
        excess -= len(encode(items.pop())) + 1


def _lists_in(value: object) -> Iterator[tuple[dict[str, Any], str]]:
    if isinstance(value, dict):
        for name, item in value.items():
            if isinstance(item, list) and len(item) > 1:
                yield value, name
            yield from _lists_in(item)
    elif isinstance(value, list):
        for item in value:
            yield from _lists_in(item)
