"""Fuzzes the name parser, guided by coverage. Install atheris, and run `python -m tests.fuzz -max_total_time=300`.

It prints each text that breaks a property once, shortened. Keep those as cases in tests/nomenclature/test_name.py.
"""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["species_mcp.nomenclature"]):
    from species_mcp.nomenclature.parser import key_of, parse, parse_formal

from tests.support.names import DECORATIONS, VARIATIONS

reported = set()


def fault_in(text):
    try:
        name, again = parse(text), parse(parse(text).canonical)
        parse_formal(text)
    except Exception as error:
        return repr(error)
    return None if (again.key, again.canonical, key_of(text)) == (name.key, name.canonical, name.key) else "unstable"


def shortened(text, fault):
    shorter = (text[:at] + text[at + size :] for size in (8, 3, 1) for at in range(len(text)))
    return next((shortened(each, fault) for each in shorter if fault_in(each) == fault), text)


def try_one(data):
    text = data.decode(errors="ignore")
    if (fault := fault_in(text)) and (text := shortened(text, fault)) not in reported:
        reported.add(text)
        print(f"{fault}: {text!r} gives {parse(text).canonical if fault == 'unstable' else None!r}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as corpus:
        for number, form in enumerate(DECORATIONS + VARIATIONS):
            Path(corpus, str(number)).write_text(form.format("Danio", "rerio"), encoding="utf-8")
        atheris.Setup([*sys.argv, "-max_len=80", corpus], try_one)
        atheris.Fuzz()
