"""Real clubs' kinds of rule, as programmes. The members are made up, and each result is worked out by hand.

Each test has what is particular to one club's published rules, which were read in part. Species' points are our own.
"""

import pytest


def records(member, day, *names):
    return [f"{member},{name},{day}" for name in names]


def test_minnesota_has_points_or_species_counts_subspecies_and_has_a_yearly_winner(society):
    society.add("Tropheus moorii kasabae", 15)
    society.add("Tropheus moorii 'Ilangi'", 15)
    levels = [{"name": "Beginner", "needs": [{"any": [{"points": 25}, {"species": 3}]}]}]
    levels += [{"name": f"{n}-point", "needs": [{"points": n}]} for n in (100, 250, 500, 750, 1000, 1500, 2000)]
    society.program(credit_per="subspecies", levels=levels)
    society.record(
        # 5 + 5 + 5 is under 25 points, but three species.
        *records("A", "2024-05-01", "Danio rerio", "Poecilia reticulata", "Xiphophorus hellerii"),
        # 15 in 2024. In 2025 the locality earns nothing and the subspecies 15, which makes 30 from two.
        *records("B", "2024-12-31", "Tropheus moorii"),
        *records("B", "2025-01-01", "Tropheus moorii 'Ilangi'", "Tropheus moorii kasabae"),
        # 20 from one species meets neither.
        *records("C", "2025-06-01", "Farlowella vittata"),
    )
    assert society.points() == {"A": 15, "B": 30, "C": 20}
    assert society.column("level") == {"A": "Beginner", "B": "Beginner", "C": None}
    assert [society.column("missing")[each][0]["text"] for each in "BC"] == [
        "70 more points",
        "5 more points or 2 more species",
    ]
    assert list(society.points("?year=2025").items()) == [("C", 20), ("B", 15)]


@pytest.fixture
def tiers(society):
    """Classes A to D, worth 5 to 20, each with six species from `Tier sp. A1` on."""
    rows = [f"Tier sp. {tier}{n},Fish,{tier},{5 * rank}" for rank, tier in enumerate("ABCD", 1) for n in range(1, 7)]
    header = "scientific_name,species_type,program_class,base_points"
    society.species.import_(content="\n".join([header, *rows]), own_classes=True)
    return lambda member, day, codes: records(member, day, *(f"Tier sp. {code}" for code in codes.split()))


def test_motor_city_needs_points_from_each_class(society, tiers):
    classes = ((30, "A"), (20, "B"), (30, ["C", "D"]))
    needs = [{"points": points, "program_class": names} for points, names in classes]
    ladder = (("Breeder", 50, needs[:2]), ("Advanced", 100, needs), ("Expert", 300, needs))
    society.program(levels=[{"name": name, "needs": [{"points": total}, *more]} for name, total, more in ladder])
    society.record(
        # 30 from A, 20 from B, and 15 + 15 + 20 from C and D make exactly 100.
        *tiers("A", "2025-01-01", "A1 A2 A3 A4 A5 A6 B1 B2 C1 C2 D1"),
        # 25 + 20 + 60 is 105, but A is 5 short even of the first level, and breeding A1 again does not help.
        *tiers("B", "2025-01-01", "A1 A2 A3 A4 A5 B1 B2 D1 D2 D3"),
        *tiers("B", "2025-02-01", "A1"),
        # 30 + 50 + 20 is 100, but C and D are 10 short.
        *tiers("C", "2025-01-01", "A1 A2 A3 A4 A5 A6 B1 B2 B3 B4 B5 D1"),
    )
    assert society.points() == {"A": 100, "B": 105, "C": 100}
    assert society.column("level") == {"A": "Advanced", "B": None, "C": "Breeder"}
    assert {member: [each["text"] for each in missing] for member, missing in society.column("missing").items()} == {
        "A": ["200 more points"],
        "B": ["5 more base points from species in the class A"],
        "C": ["10 more base points from species in the class C or D"],
    }


def test_madison_gives_a_variant_five_and_starts_its_year_in_august(society):
    # The 5 for a variant cannot be said in a programme, so it is the variety's own listed points.
    society.add("Tropheus moorii 'Ilangi'", 5)
    levels = [{"name": name, "needs": [{"points": points}]} for name, points in (("Junior", 30), ("Senior", 60))]
    society.program(credit_per="variety", year_starts=8, levels=levels)
    society.record(
        "A,Tropheus moorii,2025-06-30", "A,Tropheus moorii 'Ilangi',2025-08-01", "A,Farlowella vittata,2026-06-01"
    )
    # June 2025 is in the year that began in August 2024. The next year has 5 + 20, and the 20 passes 30.
    assert [society.points(query) for query in ("?year=2024", "?year=2025")] == [{"A": 15}, {"A": 25}]
    assert society.column("reached", "?since=2025-01-01") == {
        "A": [{"date": "2026-06-01", "kind": "level", "name": "Junior"}]
    }


def test_gpas_counts_a_spawn_once_for_life_and_once_a_year_for_the_annual_award(society, tiers):
    spawns = {"Novice": 5, "Breeder": 15, "Intermediate": 25, "Advanced": 40, "Master": 60, "Grand Master": 100}
    society.program("Lifetime", levels=[{"name": name, "needs": [{"breedings": n}]} for name, n in spawns.items()])
    society.program("Annual", credit_again="each_year")
    society.record(
        # Seven spawns, but only four species for life. In 2025 A1 and B1 count again, and September's A1 does not.
        *tiers("A", "2024-03-01", "A1 A2 B1 C1"),
        *tiers("A", "2025-03-01", "A1 B1"),
        *tiers("A", "2025-09-01", "A1"),
        # Five species, of which one is from 2025.
        *tiers("B", "2024-03-01", "A1 A2 A3 A4"),
        *tiers("B", "2025-03-01", "D1"),
    )
    assert society.column("level", "?program=Lifetime") == {"A": None, "B": "Novice"}
    assert [each[0]["breedings"] for each in society.column("missing", "?program=Lifetime").values()] == [10, 1]
    assert society.column("species_count", "?program=Lifetime&year=2025") == {"A": 0, "B": 1}
    assert society.points("?program=Annual&year=2025") == {"A": 5 + 10, "B": 20}


def test_brooklyn_adds_a_plants_base_again_for_flowers_and_for_seed(society):
    bonuses = [{"name": name, "when": name, "add_times": 1} for name in ("Flowered", "Seed")]
    society.program(species_types="Plant", bonuses=[*bonuses, {"name": "First", "when": "club_first", "add": 5}])
    rows = (
        "A,Anubias barteri,2025-01-01,yes,yes",
        "B,Anubias barteri,2025-02-01,yes,",
        "B,Anubias barteri,2025-03-01,,yes",
    )
    society.record(*rows, header="Member,Species,Date,Flowered,Seed")
    # A has 10 + 10 + 10 + 5. B has 10 + 10, and a repeat earns no bonus.
    assert society.points() == {"A": 35, "B": 20}


def test_the_portals_levels_need_points_from_the_harder_species(society, tiers):
    ladder = [("Hobbyist", 25, []), ("Breeder", 50, [(20, [10, 15, 20])]), ("Advanced", 100, [(40, [15, 20])])]
    levels = [
        {"name": name, "needs": [{"points": total}, *({"points": n, "base_points": worth} for n, worth in more)]}
        for name, total, more in ladder
    ]
    society.program(levels=levels, bonuses=[{"name": "First", "when": "club_first", "add": 5}])
    society.record(
        # 30 + 10 + 30 and nine firsts make 115. The 30 from C miss the 40 needed, since bonuses do not count there.
        *tiers("A", "2025-01-01", "A1 A2 A3 A4 A5 A6 B1 C1 C2"),
        # 30 + 10 + 15 + 40 and two firsts make 105, with 55 from C and D.
        *tiers("B", "2025-02-01", "A1 A2 A3 A4 A5 A6 B1 C1 D1 D2"),
    )
    assert society.points() == {"A": 115, "B": 105} and society.column("level") == {"A": "Breeder", "B": "Advanced"}
