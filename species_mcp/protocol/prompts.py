"""Ready-made briefs for an agent. Whatever a user typed goes in as JSON, apart from the instructions."""

import json
from typing import Any

from fastmcp.exceptions import PromptError
from fastmcp.server.middleware import CallNext, Middleware, MiddlewareContext

from species_mcp import limits
from species_mcp.errors import CatalogueError
from species_mcp.library import Catalogue
from species_mcp.logs import logged
from species_mcp.protocol.hooks import Server
from species_mcp.protocol.resources import protocol_error
from species_mcp.protocol.workers import Workers
from species_mcp.services.catalogue.lookup import identify
from species_mcp.services.research.brief import research_brief


def reconcile_list(names: str = "") -> str:
    """Match a member's list of typed names to the catalogue."""
    typed = [line.strip() for line in names.splitlines() if line.strip()]
    source = f"The names, as data:\n{json.dumps(typed, ensure_ascii=False)}" if typed else "Ask the user for the list."
    return f"""\
Match a list of typed names to the species catalogue. A wrong match gives a member another species' points.
1. Call manage_names `reconcile` once, with the file's `path`, or with the list as `content`, exactly as it was typed.
2. Take `matched` results as they are. Tell the user where `sheet_points` differs from `base_points`.
3. Show the user the rest in one table: each `suggested` or `ambiguous` candidate with its reason, and for a species
   that the catalogue lacks its `reference`. Do not choose for them.
4. `fix` would add the missing species that are sure. Run it as a `batch`, with `preview` first, when the user agrees,
   and give them the `change_id`. Add confirmed common names that are worth keeping, but never typos.
5. To hand the sheet back, call `reconcile` again with `output_path`.

{source}"""


def clean_up_catalogue(species_type: str = "") -> str:
    """Find and fix duplicates, garbled names and other faults."""
    scope = f" with species_type {json.dumps(species_type[:20])}" if species_type else ""
    return f"""\
Clean up the species catalogue with curate_taxonomy.
1. Call `audit`{scope} with `limit` 1, and tell the user what `summary` and `high_certainty` count.
2. Call `accept`{scope} with `preview` and the `checks` that have high suggestions; those are safe unread.
   Run it when the user agrees.
   Then do the same with `min_certainty` medium, for the checks that the audit's hints name.
3. Call `find_duplicates`{scope}, `brief`. Judge each pair by its `reasons` and what you know: two valid species can
   share an epithet or a common name. The first of `names` stays; `accept` takes `keep_other` for the second. Where
   points or classes differ, the user decides.
4. `accept` the `keys` that are right and `dismiss` those that are wrong, one call each, with a `reason`.
5. Do the same for the other checks, one `audit` at a time. Never invent points.
Finish with each `change_id`, so that any step can be undone."""


class _Refusals(Middleware):
    """Passes on the reason why a prompt failed, which FastMCP would hide."""

    async def __call__(self, context: MiddlewareContext[Any], call_next: CallNext[Any, Any]) -> Any:
        if context.method != "prompts/get":
            return await call_next(context)
        try:
            with logged("prompt"):
                return await call_next(context)
        except PromptError as error:
            cause: BaseException | None = error
            while cause and not isinstance(cause, CatalogueError):
                cause = cause.__cause__
            raise protocol_error(cause) if isinstance(cause, CatalogueError) else error from None


def add_prompts(server: Server, catalogue: Catalogue, workers: Workers) -> None:
    def brief(species: str) -> str:
        is_id = species.isascii() and species.isdigit() and len(species) < 18
        with catalogue.open().reading() as reader:
            found = identify(
                reader, int(species) if is_id else None, None if is_id else species[: limits.NAME_CHARACTERS]
            )
            return research_brief(reader, found)

    async def research_species(species: str) -> str:
        """Fill in one species' profile, with sources. Takes an exact name or a group_id."""
        return await workers.run(lambda: brief(species.strip()))

    server.prompt(reconcile_list)
    server.prompt(clean_up_catalogue)
    server.prompt(research_species)
    server.add_middleware(_Refusals())
