"""Accuracy and speed of `resolve` and the audit, beside two baselines. Run `python -m tests.benchmarks.matching`."""

import gc
import re
import tempfile
import time
import zlib
from collections import defaultdict
from itertools import product
from pathlib import Path

from rapidfuzz import fuzz, process
from rapidfuzz.distance import Levenshtein

from tests.benchmarks import data

CURATE = "curate_taxonomy"


class PlainRatio:
    """RapidFuzz's ratio over every name; sure at 90 or more."""

    def __init__(self, names):
        self.texts, self.species = [text.lower() for text, _ in names], [species for _, species in names]

    def __call__(self, typed):
        answers = []
        for name in typed:
            _, score, place = process.extractOne(name.lower(), self.texts, scorer=fuzz.ratio)
            answers.append((self.species[place], score >= 90))
        return answers


class StemAndOneEdit:
    """The epithet without its ending, and one edit in the whole name; sure if only one species is nearest."""

    def __init__(self, names):
        self.by_length = defaultdict(lambda: ([], []))
        for text, species in names:
            stemmed = self.stem(text)
            for column, value in zip(self.by_length[len(stemmed)], (stemmed, species), strict=True):
                column.append(value)

    @staticmethod
    def stem(name):
        return re.sub(r"(us|um|is|ae|ii|a|e|i)$", "", name.lower())

    def __call__(self, typed):
        answers = []
        for stemmed in map(self.stem, typed):
            hits = sorted(
                (distance, species[place])
                for texts, species in (self.by_length[len(stemmed) + step] for step in (-1, 0, 1))
                for _, distance, place in process.extract(stemmed, texts, scorer=Levenshtein.distance, score_cutoff=1)
            )
            nearest = {species for distance, species in hits if distance == hits[0][0]}
            answers.append((hits[0][1] if hits else None, len(nearest) == 1))
        return answers


def matchers(server):
    with server.dispatcher.open().reading() as catalogue:
        names = [(text, entry.name) for entry in catalogue.index.entries.values() for text in entry.all_names]
    server.resolve(["warm up"])
    return {
        "species-mcp": lambda typed: [(data.first_choice(r), r["status"] == "matched") for r in server.resolve(typed)],
        "plain ratio": PlainRatio(names),
        "stem and one edit": StemAndOneEdit(names),
    }


def is_held_out(case):
    """A third of the species, with all their misspellings. Never read these cases while changing the matcher."""
    return zlib.crc32(case["accepted_name"].encode()) % 3 == 0


def misspellings(database, taxonomy):
    cases = data.rows("cases/misspellings.csv")
    print(f"\n{len(cases):,} misspellings against all fishes, with the taxonomy {taxonomy or 'on'}")
    matching = matchers(data.Direct(database, taxonomy=taxonomy))
    seconds, results = defaultdict(float), defaultdict(list)
    # Or collections would charge whoever allocates for walking the baselines' tables.
    gc.freeze()
    # In turns, so that a noisy moment costs each alike.
    for start in range(0, len(cases), 200):
        for label, match in matching.items():
            started = time.process_time()
            results[label] += match([case["misspelling"] for case in cases[start : start + 200]])
            seconds[label] += time.process_time() - started
    for (label, answers), part in product(results.items(), ("tuning", "held out")):
        verdicts = [
            (species == case["accepted_name"], sure)
            for (species, sure), case in zip(answers, cases, strict=True)
            if is_held_out(case) == (part == "held out")
        ]
        right, sure, wrong = (
            sum(map(verdicts.count, kinds)) / len(verdicts)
            for kinds in ([(True, True), (True, False)], [(True, True)], [(False, True)])
        )
        each = seconds[label] / len(cases) * 1000
        print(
            f"  {label:18} {part:8} {len(verdicts):,}: first {right:.1%}  matched and right {sure:.1%}  "
            f"and wrong {wrong:.2%}  {each:.2f} ms each"
        )
    print(f"  {seconds['plain ratio'] / seconds['species-mcp']:.0f} times as fast as the plain ratio")


def absent_fishes(matching):
    valid = {row["scientific_name"] for row in data.fishes()}
    absent = sorted(valid - {row["scientific_name"] for row in data.rows("club/scientific_names.csv")})
    print(f"\n{len(absent):,} valid fishes that the club lacks")
    for label, match in matching.items():
        pairs = zip(absent, match(absent), strict=True)
        print(
            f"  {label:18} {sum(sure and found in valid - {name} for name, (found, sure) in pairs)} matched to another"
        )


def duplicates(club):
    sets = [set(row["catalogue_names"].split("|")) for row in data.rows("cases/club_duplicates.csv")]
    found = club.every(CURATE, "find_duplicates", species_type="Fish")
    recall = sum(any(set(pair["names"]) <= names for pair in found) for names in sets)
    print(f"  {recall} of {len(sets)} known duplicate sets in {len(found)} fish suggestions")


def audit_growth(folder):
    print("\nA full audit, with the index built")
    seconds = []
    for size in (10_000, 100_000):
        server = data.Direct(data.portal_database(folder / f"{size}.db", data.real_species(size)))
        server.resolve(["warm up"])
        started = time.process_time()
        server.ok(CURATE, "audit")
        seconds.append(time.process_time() - started)
        print(f"  {size:7,} species {seconds[-1]:.1f} s")
    print(f"  {seconds[1] / seconds[0]:.1f} times as long for 10 times the species")
    pairs = server.every(CURATE, "find_duplicates", species_type="Fish", min_certainty="high")
    print(f"  {len(pairs)} high suggestions to merge two of the valid fishes")


def main():
    data.require_data()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        fishes = data.portal_database(folder / "fish.db", data.fishes())
        for taxonomy in (None, "off"):
            misspellings(fishes, taxonomy)
        club = data.Direct(data.club_database(folder / "club.db"), data_dir=data.DATA)
        absent_fishes(matchers(club))
        duplicates(club)
        club.ok(CURATE, "load_checklist", path=data.CHECKLIST)
        print("\nWith FishBase's checklist loaded:", end="")
        absent_fishes({"species-mcp": matchers(club)["species-mcp"]})
        duplicates(club)
        audit_growth(folder)


if __name__ == "__main__":
    main()
