"""Running one operation, from raw arguments to the success or failure envelope."""

import logging
import threading
from collections.abc import Mapping
from typing import Any

from species_mcp.errors import CatalogueError, Forbidden, Invalid
from species_mcp.operations.answers import Answer, answer_of
from species_mcp.operations.arguments import Arguments, Paged, Writing
from species_mcp.operations.call import Call, Caller
from species_mcp.operations.kinds import SPECIES_TYPE
from species_mcp.operations.parsing import find_operation, parse_arguments
from species_mcp.operations.rate_limit import RateLimit
from species_mcp.operations.registry import TOOLS
from species_mcp.operations.table import Operation
from species_mcp.research.fields import field_definitions
from species_mcp.services.catalogue import Library, Remarks
from species_mcp.services.classes import Classes
from species_mcp.settings import Settings
from species_mcp.store.database import open_database
from species_mcp.transfer.starter import load_starter_once

log = logging.getLogger(__name__)


class Dispatcher:
    """The whole product without its transport. Safe to call from many threads."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._rate_limit = RateLimit(settings.bulk_per_minute)
        self._opening = threading.Lock()
        self._library: Library | None = None

    def open(self) -> Library:
        with self._opening:
            if self._library is None:
                field_definitions(self.settings.research_fields)
                library = Library(
                    open_database(self.settings.location, read_only=self.settings.read_only), self.settings
                )
                if not (self.settings.db or self.settings.read_only):
                    load_starter_once(library)
                self._library = library
            return self._library

    def close(self) -> None:
        if self._library is not None:
            self._library.database.close()

    def is_healthy(self) -> bool:
        try:
            with self.open().database.reading():
                return True
        except CatalogueError:
            return False

    def call(self, tool: str, sent: Mapping[str, Any], caller: Caller) -> Answer:
        try:
            return self._run(find_operation(TOOLS[tool], sent.get("operation")), sent, caller)
        except CatalogueError as error:
            return answer_of(error.envelope(), may_cut=not caller.wants_everything)
        except Exception:
            log.exception("unexpected failure in %s", tool)
            failure = CatalogueError("The server failed unexpectedly and changed nothing. Its log has the cause.")
            return answer_of(failure.envelope(), may_cut=False)

    def _run(self, operation: Operation, sent: Mapping[str, Any], caller: Caller) -> Answer:
        call = Call(self.open(), caller, operation.tool, operation.name)
        if operation.writes and not call.may_write:
            why = "This server is read-only" if self.settings.read_only else "Your token may only read"
            raise Forbidden(f"{why}, and {operation.name} is a write. Ask someone with write access to make it.")
        arguments = self._parse(operation, sent, call.remarks)
        if isinstance(arguments, Writing):
            call.preview, call.reason = arguments.preview, arguments.reason or None
            call.needs_index = arguments.needs_index
        if operation.bulk(arguments):
            self._rate_limit.admit(caller.name)
            call.is_bulk = True
        body = {"success": True, **operation.run(call, arguments), **call.outcome, **call.remarks.fields()}
        if call.preview:
            body |= {"preview": True, "message": f"Preview only, nothing stored: {body['message']}"}
        is_sized = operation.never_cut or caller.wants_everything or _asks_for_a_size(arguments)
        return answer_of(body, may_cut=not is_sized)

    def _parse(self, operation: Operation, sent: Mapping[str, Any], remarks: Remarks) -> Arguments:
        try:
            return parse_arguments(operation, sent, remarks)
        except Invalid as refusal:
            problems = refusal.details["errors"]
            if operation.needs_known_class and not any(problem["field"] == "program_class" for problem in problems):
                raise Invalid.of(problems + self._class_problems(sent)) from None
            raise

    def _class_problems(self, sent: Mapping[str, Any]) -> list[Any]:
        """Only the database knows the classes, but a caller should hear of a wrong one along with the rest."""
        name = sent.get("program_class")
        if not name or not isinstance(name, str):
            return []
        try:
            species_type = SPECIES_TYPE.read(sent.get("species_type"))
        except ValueError:
            species_type = None
        try:
            with self.open().reading() as catalogue:
                Classes(catalogue).require(species_type, name)
        except Invalid as refusal:
            return list(refusal.details["errors"])
        return []


def _asks_for_a_size(arguments: Arguments) -> bool:
    return isinstance(arguments, Paged) and "limit" in arguments.model_fields_set
