"""The IUCN Red List's categories, in the forms that they are written in."""

CATEGORY_NAMES = {
    "EX": "Extinct",
    "EW": "Extinct in the Wild",
    "CR": "Critically Endangered",
    "EN": "Endangered",
    "VU": "Vulnerable",
    "NT": "Near Threatened",
    "LC": "Least Concern",
    "DD": "Data Deficient",
    "NE": "Not Evaluated",
}
# The conventional reading of version 2.3's Lower Risk.
LOWER_RISK = {"LR/lc": "LC", "LR/nt": "NT", "LR/cd": "NT"}

_WRITTEN = {old.lower(): code for old, code in LOWER_RISK.items()} | {
    form.lower(): code
    for code, name in CATEGORY_NAMES.items()
    for form in (code, name, f"{name} ({code})", f"{code} ({name})", f"{code} - {name}")
}


def category_named(text: str) -> str | None:
    """Returns the code of a category as a person wrote it. It ignores case, so it is not for IUCN's own codes."""
    return _WRITTEN.get(" ".join(text.lower().split()))
