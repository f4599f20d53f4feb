"""`species-mcp build-taxonomy`."""

import tarfile
import zipfile
from argparse import ArgumentParser, Namespace
from pathlib import Path

from species_mcp.cli.terminal import say, show_table
from species_mcp.errors import Invalid
from species_mcp.taxonomy.build.builder import build
from species_mcp.taxonomy.build.own_tables import hobby_files


def build_taxonomy_flags(parser: ArgumentParser) -> None:
    parser.add_argument("sources", metavar="SOURCE", nargs="+", type=Path, help="a publisher's download, or a folder")
    parser.add_argument("--output", metavar="FILE", type=Path, required=True, help="the build to write")
    parser.add_argument("--hobby", metavar="CSV", nargs="+", type=Path, default=[], help="hobby names of your own")
    parser.add_argument("--language", nargs="+", action="extend", default=[], help="more common names, such as german")


def run_build_taxonomy(options: Namespace) -> None:
    try:
        built = build(options.sources, options.output, [*hobby_files(), *options.hobby], options.language)
    except (OSError, EOFError, UnicodeError, tarfile.TarError, zipfile.BadZipFile) as error:
        raise Invalid.field("SOURCE", f"a file cannot be used: {error}", "whole files, with text in UTF-8") from None
    show_table(["File", "Name", "Not confirmed"], built.doubts)
    show_table(["Kind", "Count"], built.counts.most_common())
    say(f"Wrote {options.output}. To use it, set SPECIES_MCP_TAXONOMY to that path.")
