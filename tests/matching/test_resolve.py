"""Resolving names as people type them."""

import pytest

from tests.support.client import CURATE, NAMES, connect
from tests.support.databases import LATIPINNA, PANDA, SWORDTAIL, SWORDTAIL_TYPO, VELIFERA, build_club

MORE = {
    "Hypancistrus zebra": ["L046 Zebra Pleco"],
    "Ancistrus sp. L144": ["Lemon Pleco"],
    "Ancistrus sp. L183": [],
    'Apistogramma sp. "Abacaxis"': [],
    "Apistogramma borellii": ["Umbrella Cichlid", "Apistogramma cf. borellii"],
    "Caridina cf. cantonensis": ["Bee Shrimp"],
    "Gambusia affinis": ["Western Mosquitofish"],
    "Gambusia holbrooki": ["Eastern Mosquitofish"],
    "Neolamprologus leleupi": ["Lemon Cichlid"],
    "Trichopodus microlepis": ["Moonlight Gourami", "Trichopodus"],
    "Trichopodus leerii": ["Pearl Gourami"],
    "Poecilia wingei": ["Endler's Livebearer"],
    "Boehlkea fredcochui": ["Cochuâ\x80\x99s Blue Tetra"],
    "Ceratophyllum demersum": ["Hornwort / Coontail"],
    "Bucephalandra black": [],
    # The taxonomy lacks these, so only the catalogue can speak for them.
    "Fictichthys marmoreus": ["L997 Quilted Pleco"],
    "Fictichthys obscurus": ["Gloomfin / Duskfin", "Murkling"],
}


@pytest.fixture(scope="module")
def resolve(tmp_path_factory):
    with connect(build_club(tmp_path_factory.mktemp("names") / "club.db", "ours")) as agent:
        for name, common_names in MORE.items():
            agent.create(name, common_names=common_names)
        yield lambda *names, **options: agent.ok(NAMES, "resolve", names=list(names), **options)


def first(result):
    return (result if result["status"] == "matched" else result["candidates"][0])["canonical_name"]


@pytest.mark.parametrize(
    ("typed", "species", "match_type"),
    [
        ("corydoras PANDA*", "Corydoras panda", "canonical"),
        ("Astronotus ocellatus (Agassiz, 1831)", "Astronotus ocellatus", "canonical"),
        ("Lobotes ocellatus", "Astronotus ocellatus", "synonym"),
        ("Lobotes ocelatus", "Astronotus ocellatus", "spelling"),
        ("Pelvicachromis pulchra", "Pelvicachromis pulcher", "spelling"),
        ("Neokaridina davidii", "Neocaridina davidi", "spelling"),
        ("Astronotus ocelaltus", "Astronotus ocellatus", "spelling"),
        ("Danio rerio Longfin", "Danio rerio", "canonical"),
        ("Anubias barteri var. nana Tissue Culture", "Anubias barteri", "canonical"),
        ("Zebra Danio (Danio rerio)", "Danio rerio", "canonical"),
        ("Danio rerio (my favourite)", "Danio rerio", "canonical"),
        ("Bronze Corydoras aeneus", "Corydoras aeneus", "canonical"),
        ("endlers livebearers", "Poecilia wingei", "common_name"),
        ("Oscar male", "Astronotus ocellatus", "common_name"),
        ("panda cories", "Corydoras panda", "common_name"),
        ("Yucatan molly", "Poecilia velifera", "common_name"),
        ("Cochu's blue tetra", "Boehlkea fredcochui", "common_name"),
        ("Moonlihgt gourami", "Trichopodus microlepis", "spelling"),
        ("L-46", "Hypancistrus zebra", "code"),
        ("Hypancistrus zebra L46", "Hypancistrus zebra", "canonical"),
        ("Ancistrus L 144", "Ancistrus sp. L144", "canonical"),
        ("Apistograma sp Abacaxis", 'Apistogramma sp. "Abacaxis"', "spelling"),
        ("Caridina cf cantonensis", "Caridina cf. cantonensis", "canonical"),
        ("Hoplisoma panda", "Corydoras panda", "reference"),
        ("Hypancistrus zebra L098", "Hypancistrus zebra", "reference"),
        ("Gambusia affinis holbrooki", "Gambusia holbrooki", "reference"),
        ("Zebra pleco", "Hypancistrus zebra", "reference"),
        ("Albino kribensis", "Pelvicachromis pulcher", "reference"),
    ],
)
def test_matched(resolve, typed, species, match_type):
    (result,) = resolve(typed)["results"]
    assert (result["status"], first(result), result["match_type"]) == ("matched", species, match_type)
    assert result["reason"] and 0.85 <= result["confidence"] <= 1


@pytest.mark.parametrize(
    ("typed", "species", "why"),
    [
        ("Corydoras cf. panda", "Corydoras panda", "cf."),
        ("Corydoras panda aff.", "Corydoras panda", "aff."),
        ("Apistogramma cf. borellii", "Apistogramma borellii", "cf."),
        ("Caridina cantonensis", "Caridina cf. cantonensis", "cf."),
        ("Danio rerio x kyathit", "Danio rerio", "hybrid"),
        ("Brochis panda", "Corydoras panda", "same epithet"),
        ("C. aeneus", "Corydoras aeneus", "may stand for"),
        ("A. borelii", "Apistogramma borellii", "may stand for"),
        ("marmoreus", "Fictichthys marmoreus", "only the epithet"),
        ("rerio Danio", "Danio rerio", "swapped"),
        ("Neolamprologus lelaupi", "Neolamprologus leleupi", "one slip"),
        ("Trichopodus macrolepis", "Trichopodus microlepis", "prefix"),
        ("Fictichthys marmoreus L998", "Fictichthys marmoreus", "not its number"),
        ("False Corydoras panda", "Corydoras panda", "false"),
        ("Zebra Danio (Danio kyathit)", "Danio rerio", "another scientific name"),
        ("Oscar (Danio rerio)", "Danio rerio", "Astronotus ocellatus"),
        ("Fictichthys marmoreus obscurus", "Fictichthys obscurus", "species of its own"),
        ("Corydoras aeneus schultzei", "Corydoras aeneus", "subspecies"),
        ('Corydoras sp. "panda"', "Corydoras panda", "tag"),
        ("Apistogramma sp. Abacaxi", 'Apistogramma sp. "Abacaxis"', "similar"),
        ("Bucephalandra Black Widow", "Bucephalandra black", "another variety"),
        ("Trichopodus", "Trichopodus microlepis", "also a genus"),
        ("Quilted pleco", "Fictichthys marmoreus", "in one of its names"),
        ("gloomfin", "Fictichthys obscurus", "in one of its names"),
        ("Albino murkling", "Fictichthys obscurus", "shares"),
        ("Pearl gourani", "Trichopodus leerii", "misspelling"),
    ],
)
def test_only_suggested(resolve, typed, species, why):
    (result,) = resolve(typed)["results"]
    assert (result["status"], first(result)) == ("suggested", species) and why in result["candidates"][0]["reason"]


@pytest.mark.parametrize(
    "typed", ["Corydoras", "Corydoras spp.", "Corydoras fictus", "Coridoras sp", "Corydoras CW999"]
)
def test_genus_only(resolve, typed):
    (result,) = resolve(typed)["results"]
    assert (result["status"], result["genus"]) == ("genus_only", "Corydoras")
    assert {each["canonical_name"] for each in result["candidates"]} == {"Corydoras aeneus", "Corydoras panda"}


@pytest.mark.parametrize(
    "typed", ["Ancistrus sp. L145", "Ancistrus sp. L14", "L047", "Apistogramma sp. Steel Blue", "Ancistrus sp."]
)
def test_another_number_or_tag_is_never_matched(resolve, typed):
    assert resolve(typed)["results"][0]["status"] in ("genus_only", "none")


def test_results_keep_their_order_and_meaningless_text_is_none(resolve):
    names = ["", "  ", "???", "x", "fish", "123", "\x00\x1b", "qwxzv" * 200, None, 7, "Sailfin molly", "Oscar", "Oscar"]
    answer = resolve(*names)
    assert [result["status"] for result in answer["results"]] == ["none"] * 10 + ["ambiguous", "matched", "matched"]
    assert answer["summary"] == {"matched": 2, "suggested": 0, "ambiguous": 1, "genus_only": 0, "none": 10}
    assert [each["group_id"] for each in answer["results"][10]["candidates"]] == [LATIPINNA, VELIFERA]


def test_a_slip_between_two_entries_matches_neither(resolve):
    (result,) = resolve("Xiphophorus heleri")["results"]
    assert result["status"] != "matched" and len(result["candidates"]) == 2


def test_species_type_narrows_the_answer(resolve):
    results = resolve("Oscar", "Cherry Shrimp", "Danio", species_type="invert")["results"]
    assert [result["status"] for result in results] == ["none", "matched", "none"]


def test_resolve_follows_renames_merges_and_undo(agent):
    def outcome():
        results = agent.ok(NAMES, "resolve", names=["Hoplisoma pandda", "Xiphophorus helleri"])["results"]
        return [(result["status"], first(result)) for result in results]

    before = outcome()
    renamed = agent.ok(CURATE, "rename", group_id=PANDA, new_canonical_genus="Hoplisoma")
    merged = agent.ok(CURATE, "merge", canonical_group_id=SWORDTAIL, defunct_group_id=SWORDTAIL_TYPO)
    assert outcome() == [("matched", "Hoplisoma panda"), ("matched", "Xiphophorus hellerii")]
    agent.undo(renamed)
    agent.undo(merged)
    assert outcome() == before
