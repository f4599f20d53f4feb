"""A name as a value. `parser.parse` makes it, and every part of the product reads names through it."""

from typing import Literal, NamedTuple

from species_mcp.nomenclature.spelling import looks_latin
from species_mcp.nomenclature.vocabulary import ENGLISH_WORDS

# "named" has its sign before a name of its own, as in Cryptocoryne × willisii. A "formula" names its parents, and an
# "unspecified" hybrid is only said to be one.
Hybrid = Literal["named", "formula", "unspecified"]

# What each qualifier says of the species that it stands beside.
QUALIFIERS = {
    "cf.": "cf. marks a species that is only like it",
    "aff.": "aff. marks a species that is only like it",
    "complex": "a complex or group holds several species",
    "auct.": "it is marked as a name that was used for another species",
    "?": "the name itself is in doubt",
}
_SUBSPECIES_ENDINGS = ("i", "ae", "us", "is", "um", "ata", "ica", "ense")


class Name(NamedTuple):
    """A parsed name. The parser knows no species, so any two words may be a genus and an epithet."""

    # The display form: without authors, subgenus and shop words, and with the conventional capitals and signs.
    canonical: str
    # The same, with the capitals that it was written with.
    spelling: str
    # Equal for all the ways of writing one name. It is stored with the names of checklists.
    key: str
    # The words of the display form, folded and without ranks. A trade code has one spelling, such as `l46`.
    words: tuple[str, ...]
    # The genus and the epithet, folded and without hyphens.
    genus_word: str | None = None
    epithet_word: str | None = None
    genus: str | None = None
    epithet: str | None = None
    subgenus: str | None = None
    # The Latin words below the species, folded, and the rank of the first where that was written.
    infraspecific: tuple[str, ...] = ()
    rank: str | None = None
    # The folded words of a cultivar, a locality, a tag after `sp.`, or a hybrid's second parent.
    strain: tuple[str, ...] = ()
    codes: frozenset[str] = frozenset()
    qualifier: str | None = None
    hybrid: Hybrid | None = None
    is_unspecified: bool = False
    authors: str | None = None
    # The names in "Common (Scientific)" or "One / Another", if there are several.
    parts: tuple["Name", ...] = ()

    @property
    def rest(self) -> tuple[str, ...]:
        """Returns all the words after the epithet or `sp.`, apart from codes."""
        return self.infraspecific + self.strain

    @property
    def letters(self) -> tuple[str, ...]:
        """Returns the name's spellings without spaces, by which the index looks it up."""
        written, keyed = "".join(self.words), self.key.replace(" ", "")
        return (written,) if written == keyed else (written, keyed)

    @property
    def species_key(self) -> str:
        """Returns the key, in which a subspecies that repeats the epithet counts as its species."""
        if self.infraspecific != (self.epithet_word,):
            return self.key
        return self.key.replace(f" {self.epithet_word} {self.epithet_word}", f" {self.epithet_word}", 1)

    @property
    def is_doubtful(self) -> bool:
        """True if a qualifier or a hybrid sign says that this is not simply the species named."""
        return self.qualifier is not None or self.hybrid in ("formula", "unspecified")

    @property
    def is_abbreviated(self) -> bool:
        return self.epithet is not None and len(self.genus_word or "") <= 2

    @property
    def has_subspecies(self) -> bool:
        """True if the name has a subspecies, which unlike a variety or a form may count as a species elsewhere."""
        if self.rank or not self.infraspecific:
            return self.rank == "subsp."
        return self.infraspecific[0].endswith(_SUBSPECIES_ENDINGS)

    @property
    def is_english(self) -> bool:
        return self.genus_word in ENGLISH_WORDS or self.epithet_word in ENGLISH_WORDS

    @property
    def latin_words(self) -> int:
        """Counts how many of genus and epithet look Latin. Both do if they are the same word, as in Zingel zingel."""
        if self.is_english or not self.genus_word:
            return 0
        if self.genus_word == self.epithet_word:
            return 2
        return looks_latin(self.genus_word) + looks_latin(self.epithet_word or "")

    @property
    def is_formal(self) -> bool:
        """True for a name that an authority could know: no sp., cf., cultivar, locality or English."""
        is_plain = self.epithet is not None and not (self.strain or self.codes or self.is_doubtful or self.is_english)
        return is_plain and len(self.infraspecific) < 2 and all(map(looks_latin, self.infraspecific))
