"""Text that was damaged on its way here."""

from functools import lru_cache

from species_mcp.nomenclature.text import tidy


def repair(text: str) -> str:
    """The text as it was meant: decoded properly, without entities or control characters, and tidy."""
    return tidy(text if text.isascii() and text.isprintable() and "&" not in text else _mended(text))


@lru_cache(maxsize=1024)
def _mended(text: str) -> str:
    from ftfy import fix_text

    # Curly quotes, ligatures and wide letters are not damage.
    return fix_text(text, unescape_html=True, uncurl_quotes=False, fix_latin_ligatures=False, fix_character_width=False)
