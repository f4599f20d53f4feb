"""Finding the species that have some text anywhere in a name."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import reduce
from operator import and_

from species_mcp.index.catalogue_index import Part
from species_mcp.index.entries import Entry
from species_mcp.nomenclature.text import fold

_BLOCK_SIZE = 32


class Query:
    """Matches any part of a name. With other spacing than the name's, it must start where a word does.

    So "angel fish" finds "Angelfish" and the other way round, but "tetra" does not find "White trahira".
    """

    def __init__(self, text: str) -> None:
        self.folded = fold(text)
        self.squashed = self.folded.replace(" ", "")
        self._starts = f" {self.folded}", f"\n{self.squashed[:2]}", f"\n{self.squashed[:1]} "

    def is_in(self, folded: str) -> bool:
        if self.folded in folded:
            return True
        squashed = folded.replace(" ", "")
        if self.squashed not in squashed:
            return False
        starts = (match.start() for match in _WORD_START.finditer(folded))
        return any(squashed.startswith(self.squashed, at - folded.count(" ", 0, at)) for at in starts)

    def closeness(self, names: str) -> int:
        """Lower is better. `names` has a line end before and after each, the canonical one first."""
        query, (word, name, spaced_name) = self.folded, self._starts
        if word not in names and name not in names and spaced_name not in names:
            return 5
        if names.startswith(f"\n{query}\n"):
            return 0
        if f"\n{self.squashed}\n" in names.replace(" ", ""):
            return 1
        if names.startswith(f"\n{query} "):
            return 2
        words = names.replace("\n", " ")
        return 3 if f" {query} " in words else 4 if f" {query}" in words else 5


_WORD_START = re.compile(r"(?<!\w)\S")


def _trigrams(text: str) -> set[tuple[str, ...]]:
    return set(zip(text, text[1:], text[2:], strict=False))


class Substrings(Part):
    """Each trigram knows the blocks of species that may hold it, as bits of one integer; those are then read."""

    def build(self) -> None:
        self.names = {group_id: _folded_names(entry) for group_id, entry in self.entries.items()}
        self._blocks: list[tuple[int, ...]] = []
        self._numbers: dict[int, int] = {}
        for group_id in self.names:
            self._blocks[self._block_of(group_id)] += (group_id,)
        self._texts = [self._block_text(block) for block in self._blocks]
        size = len(self._blocks) // 8 + 1
        bitmaps: dict[tuple[str, ...], bytearray] = defaultdict(lambda: bytearray(size))
        for number, text in enumerate(self._texts):
            byte, bit = number >> 3, 1 << (number & 7)
            for trigram in _trigrams(text):
                bitmaps[trigram][byte] |= bit
        self._blocks_with = {trigram: int.from_bytes(bitmaps.pop(trigram), "little") for trigram in list(bitmaps)}

    def add(self, entry: Entry) -> None:
        number = self._block_of(entry.group_id)
        if entry.group_id not in self.names:
            self._blocks[number] += (entry.group_id,)
        self.names[entry.group_id] = _folded_names(entry)
        self._texts += [""] * (len(self._blocks) - len(self._texts))
        self._texts[number] = self._block_text(self._blocks[number])
        for trigram in _trigrams(self.names[entry.group_id].replace(" ", "")):
            self._blocks_with[trigram] = self._blocks_with.get(trigram, 0) | 1 << number

    def remove(self, entry: Entry) -> None:
        # Its block may still claim its trigrams, which costs a look and no more.
        self.names[entry.group_id] = ""

    def find(self, query: Query) -> list[int]:
        names, folded, squashed = self.names, query.folded, query.squashed
        if len(squashed) == 1:
            return [group_id for group_id, text in names.items() if squashed in text]
        if len(folded) == 2:
            spaced = " ".join(folded)
            return [each for each, text in names.items() if folded in text or (spaced in text and query.is_in(text))]
        found = []
        for number in self._candidate_blocks(squashed):
            text, block = self._texts[number], self._blocks[number]
            at = text.find(squashed)
            while at >= 0:
                group_id = block[text.count("\t", 0, at)]
                if folded in names[group_id] or query.is_in(names[group_id]):
                    found.append(group_id)
                at = text.find(squashed, text.index("\t", at))
        return found

    def _block_of(self, group_id: int) -> int:
        number = self._numbers.setdefault(group_id // _BLOCK_SIZE, len(self._blocks))
        if number == len(self._blocks):
            self._blocks.append(())
        return number

    def _candidate_blocks(self, squashed: str) -> Iterator[int]:
        every = (1 << len(self._blocks)) - 1
        bits = f"{reduce(and_, (self._blocks_with.get(trigram, 0) for trigram in _trigrams(squashed)), every):b}"[::-1]
        number = bits.find("1")
        while number >= 0:
            yield number
            number = bits.find("1", number + 1)

    def _block_text(self, block: tuple[int, ...]) -> str:
        return "\t".join([*map(self.names.__getitem__, block), ""]).replace(" ", "")


def _folded_names(entry: Entry) -> str:
    return "\n".join(["", *map(fold, entry.all_names), ""])
