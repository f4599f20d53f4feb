"""Which taxon the shipped taxonomy takes a name to mean."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from species_mcp.taxonomy.build.departures import read_departures
from species_mcp.taxonomy.build.own_tables import hobby_files, read_hobby
from species_mcp.taxonomy.built_in import open_taxonomy

identify = open_taxonomy(None).identify


def test_names_that_are_sure():
    meant = {
        "Corydoras paleatus": "Hoplisoma paleatum",
        "Barbodes camptacanthus (Bleeker, 1863)": "Enteromius camptacanthus",
        "Paracheirodon inesi": "Paracheirodon innesi",
        "Pterophylum scalare 'Koi'": "Pterophyllum scalare",
        "Fundulopanchax gardneri gardneri": "Fundulopanchax gardneri",
        "sterbai corys": "Hoplisoma sterbai",
        "Crypt parva": "Cryptocoryne parva",
        "Anubias nana 'Petite'": "Anubias barteri var. nana 'Petite'",
        "Echinodorus Ozelot Tissue Culture": "Echinodorus 'Ozelot'",
        "L-46": "Hypancistrus zebra",
        "Albino Longfin Cherry Barbs": "Rohanella titteya",
        "Tetra Cardinal": "Paracheirodon axelrodi",
        "Oscar fish": "Astronotus ocellatus",
        "Cardnal tetra": "Paracheirodon axelrodi",
        "Neon Tetra (Hyphessobrycon innesi)": "Paracheirodon innesi",
        "bristlenose": "Ancistrus",
        "Discus": "Symphysodon",
        "Colisa lalia": "Trichogaster lalius",
        "Trichogaster fasciata": "Trichogaster fasciata",
        "Trichogaster bejeus": "Trichogaster fasciata",
        "Poecilia vittata": "Limia vittata",
        "Leptochilus pteropus 'Trident'": "Microsorum pteropus 'Trident'",
        "Hypostomus gibbiceps": "Pterygoplichthys gibbiceps",
        "L333": "Hypancistrus seideli",
        "Fp. gardneri Akure": "Fundulopanchax gardneri",
        "Ep. dageti": "Epiplatys dageti",
        "Acro": "Acropora",
        "Echinophyllia sp.": "Echinophyllia",
    }
    assert {text: identify(text).is_sure and identify(text).taxon.name for text in meant} == meant


@pytest.mark.parametrize(
    "text",
    [
        "Dalmatian Molly",
        "Apistogramma cf. cacatuoides",
        "Xiphophorus hellerii x maculatus",
        "Neon Tetra (Danio rerio)",
        "L046 Royal Pleco",
        "Corydoras sp. 'Panda'",
        "Purple Moonbeam Guppy",
        "Atlantic cod",
        "Betta inventa",
        "L498",
    ],
)
def test_names_that_are_only_likely(text):
    assert not identify(text).is_sure


@pytest.mark.parametrize("place", ["San Marcos", "'San Marcos'", "Rio San Marcos 2014", "Etzatlán"])
def test_a_locality_may_make_another_species_and_is_kept(place):
    found = identify(f"Xenotoca eiseni {place}")
    assert (found.taxon.name, found.is_narrower) == ("Xenotoca doadrioi", True)
    assert identify("Xenotoca eiseni Rio Compostela").taxon.name == "Xenotoca eiseni"


def test_an_unknown_code_gives_only_its_group():
    assert [identify(code).taxon.name for code in ("L998", "CW998")] == ["Loricariidae", "Corydoradinae"]


def test_a_name_has_its_source_and_date():
    assert identify("Hoplisoma paleatum").dated == "the built-in taxonomy (iNaturalist, 2026-07)"
    assert identify("Poecilia vittata").dated == "the built-in taxonomy (Hobby layer, 2026-12)"


@pytest.mark.parametrize("text", ["", "?", "Mango Tango", "Sturdy Glass Feeding Dish", "Gift card", "red", "12"])
def test_names_of_nothing(text):
    assert identify(text) is None


def test_the_narrowest_row_of_the_class_table_wins():
    filed = {
        "Tropheus moorii": ("Fish", "Cichlids - Old World"),
        "Geophagus sveni": ("Fish", "Cichlids - New World"),
        "Zebrasoma flavescens": ("Fish", "Marine"),
        "Pontederia crassipes": ("Plant", "Floating Plants"),
        "Sarcophyton": ("Coral", "Soft"),
        "Procambarus clarkii": ("Invert", "Other"),
        "Cichlidae": ("Fish", None),
    }
    assert {name: (identify(name).taxon.species_type, identify(name).taxon.program_class) for name in filed} == filed


def test_every_name_of_the_hobby_layer_leads_to_its_row():
    lost = [
        (name, row.scientific_name)
        for path in hobby_files()
        for row in read_hobby(path)
        for name in (row.scientific_name, *row.common_names, *row.strains, *row.codes)
        if not any(row.scientific_name.split()[0] in {up.name for up in each.lineage} for each in identify(name).taxa)
    ]
    assert lost == []


@settings(max_examples=150)
@given(
    st.text(max_size=30)
    | st.lists(
        st.sampled_from(
            ["cory", "sp.", "x", "(", ")", "/", "L46", "Danio", "fish", "albino", "'a'", "é", "魚", "-", "cf."]
        )
    ).map(" ".join)
)
def test_any_text_gets_an_answer_or_none(text):
    assert (found := identify(text)) is None or (found.taxa and found.confidence <= 1)


def test_every_kept_name_is_accepted_and_has_a_type():
    kept = [name for _, name in read_departures()]
    assert [identify(name).taxon.name for name in kept] == kept
    assert all(identify(name).taxon.species_type for name in kept)
