"""The name parser and the comparison of spellings."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from species_mcp.nomenclature.garbled_text import repair
from species_mcp.nomenclature.parser import is_plain, parse, plain_binomial
from species_mcp.nomenclature.penalties import SAME_WORD
from species_mcp.nomenclature.spelling import compare
from species_mcp.nomenclature.text import fold, squash, tidy

latin_words = st.from_regex(r"[bdglmnprt][aeiou][bdglmnprt][aeiou][lnrt](us|a|ensis|i)", fullmatch=True)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("Betta Splendens", {"genus": "Betta", "epithet": "splendens", "rest": ()}),
        ("Betta splendens Regan, 1910", {"words": ("betta", "splendens")}),
        ("Betta smaragdina (Ladiges, 1972)", {"words": ("betta", "smaragdina")}),
        ("Danio kyathit Fang & de Silva 1998", {"words": ("danio", "kyathit")}),
        ("Danio (Brachydanio) rerio", {"words": ("danio", "rerio")}),
        ("Gambusia affinis holbrooki", {"epithet": "affinis", "rest": ("holbrooki",), "has_subspecies": True}),
        ("Anubias barteri var. nana", {"rest": ("nana",), "has_subspecies": False}),
        ("Cryptocoryne wendtii f. rubella", {"rest": ("rubella",)}),
        ("Tropheus moorii Kipili", {"rest": ("kipili",), "has_subspecies": False}),
        ('Tropheus moorii "Red Rainbow"', {"rest": ("red", "rainbow")}),
        ("Echinodorus cv. ‘Ozelot’", {"words": ("echinodorus", "ozelot")}),
        ("Betta spp.", {"genus": "Betta", "epithet": None, "is_unspecified": True}),
        ("Betta indet.", {"is_unspecified": True}),
        ("Nothobranchius sp. Beira 1998", {"epithet": None, "rest": ("beira", "1998")}),
        ("Betta cf. pugnax", {"epithet": "pugnax", "qualifier": "cf."}),
        ("Betta sp. aff. pugnax", {"epithet": "pugnax", "qualifier": "aff."}),
        ("Betta (cf.) pugnax", {"epithet": "pugnax", "qualifier": "cf."}),
        ("Betta splendens × imbellis", {"epithet": "splendens", "hybrid": "formula"}),
        ("Nymphaea ×daubenyana", {"epithet": "daubenyana", "hybrid": "named"}),
        ("Betta splendens cross", {"hybrid": "unspecified"}),
        ("Golden X-Ray Tetra", {"hybrid": None}),
        ("X. helleri", {"genus_word": "x", "is_abbreviated": True, "hybrid": None}),
        ("Ps. saulosi", {"genus_word": "ps", "is_abbreviated": True}),
        ("Ancistrus sp. L-144", {"words": ("ancistrus", "l144")}),
        ("LDA 025", {"codes": {"lda25"}}),
        ("Corydoras CW010", {"epithet": None, "codes": {"cw10"}}),
        ("c 123", {"codes": {"c123"}}),
        ("Rotala indica Tissue Culture Pot - Small", {"words": ("rotala", "indica")}),
        ("Java Fern on Small Driftwood x3", {"words": ("java", "fern")}),
        ('Neon Tetra (1.5") group of 6', {"words": ("neon", "tetra")}),
        ("Large Duckweed", {"words": ("large", "duckweed")}),
        ("*Yucatán  molly!*", {"words": ("yucatan", "molly")}),
        ("Cochuâ\x80\x99s Tetra", {"words": ("cochus", "tetra")}),
        ("?!", {"words": ()}),
    ],
)
def test_reading(typed, expected):
    reading = parse(typed)
    assert {field: getattr(reading, field) for field in expected} == expected


@pytest.mark.parametrize(
    "typed", ["Zebra Danio (Danio rerio)", "Danio rerio [Zebra Danio]", "Zebra Danio / Danio rerio"]
)
def test_two_names_in_one(typed):
    assert {part.words for part in parse(typed).parts} == {("zebra", "danio"), ("danio", "rerio")}


@given(st.text(max_size=80))
def test_any_text_parses_and_the_text_forms_are_stable(text):
    assert all(word == squash(word) for word in parse(text).words)
    assert tidy(tidy(text)) == tidy(text) and squash(text) == squash(tidy(text))


@given(
    latin_words, latin_words, st.sampled_from(["{}", " {}* ", "{} (Linnaeus, 1758)", "{} Günther 1864", "{} In Vitro"])
)
def test_case_authors_and_marks_never_change_a_binomial(genus, epithet, decoration):
    for name in (f"{genus.title()} {epithet}", f"{genus}\u00a0 {epithet}".upper()):
        assert parse(decoration.format(name)).canonical == f"{genus.title()} {epithet}"


@given(
    st.sampled_from(["L", "l", "LDA", "C", "CW"]), st.integers(1, 999), st.sampled_from(["{}{}", "{}-{:03}", "{} {}"])
)
def test_a_trade_code_has_one_spelling(prefix, number, form):
    assert parse(form.format(prefix, number)).codes == {f"{prefix.lower()}{number}"}


@given(
    st.lists(
        st.sampled_from(["Red", "tetra", "pot", "sp", "cf", "Betta", "vitro", "x", "hybrid"]), min_size=1, max_size=4
    )
)
def test_the_quick_paths_agree_with_the_full_parser(words):
    text = " ".join(words)
    if is_plain(text) or plain_binomial(text):
        assert parse(f"{text}*").words == tuple(fold(text).split())


@given(st.lists(latin_words, min_size=2, max_size=3))
def test_plain_latin_words_are_read_as_the_full_parser_reads_them(words):
    text = " ".join(words).capitalize()
    assert parse(text) == parse(f"{text}*")


@given(st.sampled_from(["Boeseman’s", "Yucatán", "Günther – Fluß"]), st.sampled_from(["latin-1", "cp1252"]))
def test_misdecoded_text_is_repaired_and_sound_text_is_left(text, encoding):
    assert repair(text.encode().decode(encoding)) == repair(text) == text


@pytest.mark.parametrize(
    "pair",
    [
        "paleatus paleatum",
        "chilensis chilense",
        "pulcher pulchra",
        "jaculator jaculatrix",
        "davidi davidii",
        "coeruleus caeruleus",
        "rhodostomus rodostomus",
        "sylvestris silvestris",
    ],
)
def test_variants_of_one_word(pair):
    assert 0 < compare(*pair.split()).weight < SAME_WORD


@pytest.mark.parametrize(
    "pair", ["macrolepis microlepis", "bifasciatus trifasciatus", "fasciata afasciata", "albus altus", "cheni sheni"]
)
def test_near_spellings_that_are_different_words(pair):
    assert compare(*pair.split()).weight > 0.15


def test_a_letter_x_before_a_hyphen_is_no_hybrid_sign():
    reading = parse("Erimystax x-punctatus")
    assert (reading.epithet_word, reading.hybrid) == ("xpunctatus", None)
