"""Every reason to doubt a match, with its weight. A candidate's confidence is 1 less the sum of its penalties."""

from typing import NamedTuple


class Penalty(NamedTuple):
    weight: float
    reason: str = ""
    # The text says something against the name in it, whichever source knows that name.
    is_contradiction: bool = False

    def about(self, *words: object) -> "Penalty":
        """Returns the penalty with these words filled into its reason."""
        return Penalty(self.weight, self.reason.format(*words), self.is_contradiction)

    def plus(self, weight: float) -> "Penalty":
        return Penalty(self.weight + weight, self.reason, self.is_contradiction)


# The verdict, by confidence. A match is safe from SAFE on, worth suggesting from LIKELY on, and a strong hint between.
SAFE, STRONG, LIKELY = 0.85, 0.72, 0.55
# Just above the most that the same epithet under an unrelated genus gets.
RESEMBLES = 0.705
# A safe match must lead by CLEAR_LEAD, and by this share of its own doubt. Two candidates within LEVEL are level.
CLEAR_LEAD, LEAD_PER_DOUBT, LEVEL = 0.035, 0.8, 0.003
# How far behind the best a candidate is still shown, and what it needs to be shown when only the genus is known.
SHOWN_WITHIN, SHOWN_WITH_A_GENUS = 0.2, 0.5
# What a shared word needs to say more than the genus does.
MORE_THAN_A_GENUS = 0.65
# What a name needs to be warned of as another spelling, or as the same epithet under another genus.
NEAR_SPELLING, NEAR_RECOMBINATION = 0.8, 0.65
# Enough, alone, to need a person's confirmation.
DOUBT = 0.16
# Below this weight, two spellings differ only in their ending or in letters that sound alike.
SAME_WORD = 0.07

NONE = Penalty(0.0)

# Which of a species' names was found.
CANONICAL = Penalty(0.0, "its canonical name")
# "Java moss" as a canonical name has no better claim than another species' common name.
ENGLISH_CANONICAL = Penalty(0.04, "its canonical name")
SYNONYM = Penalty(0.04, "one of its scientific names")
FORMER_NAME = Penalty(0.01, "a former name of it")
# Too little to decide anything, but of two species with one former name, the one that kept the epithet comes first.
SUNK_NAME = Penalty(0.002)
COMMON = Penalty(0.04, "one of its common names")
COMMON_BUT_LATIN = Penalty(DOUBT, "but that reads as another species' scientific name")
PLURAL = Penalty(0.04, "singular and plural aside")
NOMINATE = Penalty(0.02, "a subspecies that repeats the epithet is the species itself")
CODE = Penalty(0.06, "has the number {}")

# How two spellings of a Latin word differ. The plain numbers are added to those.
OTHER_ENDING = Penalty(0.02, "has another ending than")
SOUNDS_ALIKE = Penalty(0.025, "sounds like")
SOUND_AND_ENDING = Penalty(0.04, "sounds like, apart from its ending,")
ONE_SLIP = Penalty(0.07, "is one slip from")
SLIPS = Penalty(0.02, "is {} slips from")
OTHER_PREFIX = Penalty(0.3, "has another prefix than")
EACH_EDIT, EACH_FURTHER_SLIP = 0.004, 0.1
# For each edit beyond the slips, when there is one slip and when there are more.
EDIT_BESIDE_A_SLIP, EDIT_BESIDE_SLIPS = 0.01, 0.03
# For each letter by which a word with one slip is shorter than 8, and one with more is shorter than 10.
SHORT_WITH_A_SLIP, SHORT_WITH_SLIPS = 0.015, 0.02
TINY_WORD, OTHER_INITIAL, REPLACED_IN_A_SHORT_WORD = 0.2, 0.07, 0.07

# The genus and the epithet.
GENUS_MENDED = Penalty(0.06, "{!r} read as {!r}")
GENUS_TOO = Penalty(0.04, "{} is a genus too")
EPITHET_TOO = Penalty(0.04, "{} is an epithet too")
# The right epithet in a genus that is spelt almost the same is seldom chance, so only this share of that doubt counts.
SHARE_WITH_THE_RIGHT_EPITHET = 0.75
NAMESAKE = Penalty(0.03, "a related species with this epithet")
RELATED_GENUS = Penalty(0.3, "same epithet under {}")
UNRELATED_GENUS = Penalty(0.52, "same epithet under {}")
UNKNOWN_GENUS = Penalty(0.36, "same epithet under {}")
EACH_GENUS_WITH_THE_EPITHET, LIKENESS_OF_GENERA = 0.02, -0.1
ABBREVIATED = Penalty(DOUBT, "{}. may stand for {}")
SWAPPED = Penalty(DOUBT, "genus and epithet were swapped")
ONLY_EPITHET = Penalty(0.3, "only the epithet was given")
ONLY_GENUS = Penalty(0.45, "only the genus was given")
ALSO_A_GENUS = Penalty(DOUBT, "{} is also a genus with other species")
SAME_GENUS = Penalty(0.6, "same genus")
# Its likeness, from 0.7 to 1, is taken off this weight in the share below.
SIMILAR_EPITHET = Penalty(0.68, "same genus, and the most similar epithet")
LIKENESS_OF_EPITHETS, LEAST_LIKENESS = -0.3, 0.7
FORMER_GENUS = Penalty(0.65, "was in {}")

# What follows the epithet.
SET_ASIDE = Penalty(0.05, "{!r} read as a variety, place or author")
SUBSPECIES = Penalty(DOUBT + 0.02, "the subspecies {!r} may count as a species of its own")
RAISED_TO_SPECIES = Penalty(DOUBT - 0.005, "{!r} is a species of its own here")
RIVAL_WORD = Penalty(DOUBT, "{!r} may name another species", is_contradiction=True)
DENIAL = Penalty(DOUBT, "{!r} says that it is not simply this species", is_contradiction=True)
OTHER_VARIETY = Penalty(0.25, "{!r} may make it another variety")
OTHER_FORM = Penalty(0.25, "it is the form {!r}")
SIMILAR_TAG = Penalty(0.3, "its tag is similar, not the same")
EPITHET_AS_TAG = Penalty(0.3, "its epithet was given as a tag")
OTHER_CODE = Penalty(0.3, "{} is not its number")
NO_CODE = Penalty(DOUBT, "it has no number {}")
QUALIFIED = Penalty(0.2, "{}")
HYBRID = Penalty(0.2, "a hybrid is not its parent species")

# One of several names that were typed together.
PART_AGREES = Penalty(0.0, "{!r} agrees")
PART_SET_ASIDE = Penalty(0.02, "{!r} set aside")
PART_IS_COMMON = Penalty(0.04)
PART_DISAGREES = Penalty(DOUBT, "{!r} is a name of {}", is_contradiction=True)
NAMES_DISAGREE = Penalty(0.3, "the row's two names do not agree")
PART_IS_LATIN = Penalty(DOUBT, "{!r} is another scientific name")
PART_IS_A_GENUS = Penalty(DOUBT, "{!r} is another genus")
KNOWN_WORDS = Penalty(0.02)
UNKNOWN_WORD = Penalty(DOUBT, "none of its names has {!r}")

# Common names.
SAFE_SLIP, EACH_SAFE_EDIT = 0.06, 0.04
EACH_RISKY_EDIT, MAKES_ANOTHER_WORD = 0.06, 0.15
IN_A_NAME = Penalty(DOUBT, "{!r} is in one of its names")
SHARED_WORDS = Penalty(0.2, "shares the words {!r}")
# For the share of the typed words that the name lacks, and the share of the name's words that were not typed.
TYPED_WORDS_UNMET, KNOWN_WORDS_UNMET = 0.4, 0.3
OTHER_LAST_WORD, BOTH_PARTLY_MET, DENIED = 0.12, 0.1, 0.1

# What a checklist says.
SOURCE_UNSURE = Penalty(DOUBT, "{} has it for more than one species")
SOURCE_DISAGREES = Penalty(DOUBT, "but {} holds that to be another species")
# A club may keep apart two species that a source has made one.
LUMPED = Penalty(DOUBT + 0.02, "the entry has another epithet")

# How the built-in taxonomy reads a name. From VERBATIM on, no word of the name was corrected.
VERBATIM = 0.94
REAL_GENUS = Penalty(0.13, "{} is a genus too")
KNOWN_MOVE = Penalty(0.12, "other species of its genus have moved to {}")
# A guess that would otherwise be safe gets this confidence instead.
BEST_GUESS = SAFE - 0.01
GUESSED = Penalty(0.0, "it may also be a species that the taxonomy lacks")
NAMES_AGREE = Penalty(0.1, "its common name agrees")
IN_THE_FAMILY = Penalty(0.3, "the same epithet under {}, a related genus")
EVERYDAY = Penalty(0.04)
EVERYDAY_ELSEWHERE = Penalty(DOUBT, "the hobby may use that name for something else")
EVERYDAY_SLIP, EVERYDAY_EDITS = (Penalty(weight, "read as a misspelling") for weight in (0.12, 0.26))
WORD_INSIDE = Penalty(DOUBT, "a word inside the name was left out")
OTHER_ORDER = Penalty(0.06, "the words were in another order")
KIND_LEFT_OUT = Penalty(0.2, "the name's last word was left out")
PART_OF_THE_NAME = Penalty(0.27, "only {!r} is a known name")
GENUS_ALONE = Penalty(0.4, "only the genus is known")
NOT_KEPT = Penalty(DOUBT, "no such organism is kept in aquaria")

# What the authority says of a candidate.
THROUGH_THE_AUTHORITY = Penalty(0.01)
USED_FOR_SEVERAL = Penalty(DOUBT, "the name is used for several species")
UNCONFIRMED_LUMP = Penalty(DOUBT, "no open source confirms that the two are one species")
ENTRY_UNSURE = Penalty(DOUBT, "the entry's own name is in doubt")
MAY_BE_ANOTHER = Penalty(DOUBT, "but it may be {}")
