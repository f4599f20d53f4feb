"""One name in its many written forms has one display form and one key."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from species_mcp import parse_name
from species_mcp.nomenclature.parser import key_of, parse, parse_formal
from tests.support.names import any_texts, written_names


@pytest.mark.parametrize(
    ("written", "canonical"),
    [
        ("Egeria densa Planch.", "Egeria densa"),
        ("Skiffia lermae Meek 1902", "Skiffia lermae"),
        ("Danio rerio (Hamilton)", "Danio rerio"),
        ("Corydoras Sterbai Knaack, 1962", "Corydoras sterbai"),
        ("BETTA SPLENDENS REGAN, 1910", "Betta splendens"),
        ("betta splendens regan, 1910", "Betta splendens"),
        ("Hydrilla verticillata (L.f.) Royle", "Hydrilla verticillata"),
        ("Ludwigia repens J.R.Forst.", "Ludwigia repens"),
        ("Rotala rotundifolia (Buch.-Ham. ex Roxb.) Koehne", "Rotala rotundifolia"),
        ("Aus bus d'Orbigny & van der Hoeven", "Aus bus"),
        ("Aus bus Cuvier in Cuvier & Valenciennes 1831", "Aus bus"),
        ("Aus bus Adeyemi et al. 2004", "Aus bus"),
        ("Aus bus McAdam", "Aus bus"),
        ("Aus bus (Novotovský)", "Aus bus"),
        ("Aus bus Peters1859 (synonym)", "Aus bus"),
        ("Aus bus (Bull.:Fr.) S.F.Gray", "Aus bus"),
        ("Aus bus Adeyemi, 198?", "Aus bus"),
        ("Aus bus (Adeyemi), 1900: 17", "Aus bus"),
        ("Aus bus Hook. f.", "Aus bus"),
        ("Aus bus L. fo. cus", "Aus bus f. cus"),
        ("Anubias barteri Schott var. nana (Engl.) Crusio", "Anubias barteri var. nana"),
        ("Limia nigrofasciata[3]", "Limia nigrofasciata"),
        ("Limia dominicensis¹", "Limia dominicensis"),
        ("<i>Badis badis</i>", "Badis badis"),
        ("Danio (Brachydanio) rerio", "Danio rerio"),
        ("'Cichlasoma' festae", "Cichlasoma festae"),
        ("Betta spl\u0435ndens", "Betta splendens"),
        ("Xiphophorus variatus var.", "Xiphophorus variatus"),
        ("Corydoras spec.", "Corydoras sp."),
        ("Hygrophila lancea-SUBMERGED", "Hygrophila lancea"),
        ("Xiphophorus hellerii x X. maculatus", "Xiphophorus hellerii × maculatus"),
        *(
            (name, name)
            for name in (
                "Lilaeopsis novae-zelandiae",
                "Parotocinclus jumbo",
                'Nothobranchius rachovii "Beira 98"',
                "Nothobranchius rachovii Beira 1998",
                "Tropheus moorii (Kipili)",
                "Tropheus duboisi Maswa",
                "Fundulopanchax gardneri MZ 2008/12",
                "Ancistrus sp. L044",
            )
        ),
    ],
)
def test_the_display_form(written, canonical):
    assert parse_name(written).canonical == canonical


def test_a_name_keeps_what_was_written():
    name = parse_name("Aus (Bus) cf. cus ssp. dus (Regan, 1910) 'Red Top' L-046")
    assert (name.genus, name.subgenus, name.qualifier, name.epithet) == ("Aus", "Bus", "cf.", "cus")
    assert (name.rank, name.infraspecific, name.strain) == ("subsp.", ("dus",), ("red", "top"))
    assert (name.codes, name.authors) == ({"l46"}, "(Regan, 1910)")


SAME = [
    ["Echinodorus 'Indian Red'", "Echinodorus cv. ‘Indian Red’", 'Echinodorus sp. "Indian Red"'],
    ["Aus bus cus", "Aus bus var. cus", "Aus bus fo. cus", "Aus bus f. cus", "Aus bus ssp. cus"],
    ["Aus x bus", "Aus × bus", "Aus ×bus", "Aus bus", "Aus bus sensu stricto"],
    ["Aus bus x cus", "Aus bus × Aus cus", "Aus bus x A. cus"],
    ["Aus bus × Dus cus"],
    ["Aus bus bus"],
    ["Aus sp. bus", "Aus 'Bus'"],
    ["Aus cf. bus", "Aus sp. cf. bus", "Aus (cf.) bus"],
    ["Aus bus complex", "Aus bus-group", "Aus bus s.l."],
    ["Aus novae-zelandiae", "Aus novaezelandiae"],
    ["Ancistrus sp. L144", "Ancistrus L-144", "Ancistrus spec. L 144"],
    ['Aus bus "Beira 91"', "Aus bus Beira 91"],
    ['Aus bus "Beira 98"'],
]


def test_forms_of_one_name_share_a_key_that_no_other_name_has():
    keys = [set(map(key_of, forms)) for forms in SAME]
    assert [each for each in keys if len(each) > 1] == [] and len(set().union(*keys)) == len(SAME)


@pytest.mark.parametrize(
    ("written", "bare"),
    [
        ("Aus bus de Candolle", "Aus bus"),
        ("Aus bus Maswa", "Aus bus"),
        ("Aus bus L. var. cus (Hook. f.) van der Meer", "Aus bus var. cus"),
        ("Aus bus Hook. f. ex Smith", "Aus bus"),
        ("Aus (Bus) cus dus (d'Orbigny, 1840)", "Aus cus dus"),
        ("Aus x-punctatus (Hubbs & Crowe, 1956)", "Aus x-punctatus"),
        ("Aus × bus L.", "Aus × bus"),
        ("Aus bus × Dus cus", "Aus bus × Dus cus"),
        ("Aus tuber Smith", "Aus tuber"),
        ("Aus de Vries", "Aus"),
    ],
)
def test_in_a_sources_name_every_capitalised_word_is_an_author(written, bare):
    assert parse_formal(written).canonical == bare


@settings(max_examples=400)
@example("G G I.")
@example("u O.Crusio")
@example("ßf.")
@example("r i×,r,r")
@example("((((((")
@given(st.one_of(written_names, any_texts))
def test_the_display_form_reads_as_the_same_name(text):
    name = parse(text)
    again = parse(name.canonical)
    assert (again.key, again.canonical) == (name.key, name.canonical) and key_of(text) == name.key
