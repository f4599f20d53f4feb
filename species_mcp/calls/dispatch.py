"""Running one operation, from raw arguments to its answer."""

import tempfile
import threading
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from species_mcp.calls.answers import Answer, answer_of
from species_mcp.calls.arguments import Arguments, CatalogueWrite, Journalled, Paged, Writing
from species_mcp.calls.call import Call, Caller
from species_mcp.calls.kinds import SPECIES_TYPE
from species_mcp.calls.operation import Operation, Tools
from species_mcp.calls.proposed_calls import propose
from species_mcp.calls.rate_limit import RateLimit
from species_mcp.calls.requests import find_operation, find_tool, parse_arguments
from species_mcp.errors import CatalogueError, Invalid
from species_mcp.files.paths import working_folder
from species_mcp.logs import log
from species_mcp.scratch import remove_abandoned
from species_mcp.services.context import Backend, Editor, Reader, Remarks
from species_mcp.services.importing.starter import load_starter_once
from species_mcp.services.research.fields import field_definitions
from species_mcp.services.rules.classes import Classes
from species_mcp.settings import Rights, Settings
from species_mcp.store.database import open_database


class Dispatcher:
    def __init__(self, settings: Settings, tools: Tools) -> None:
        self.settings, self.tools = settings, tools
        self._rate_limit = RateLimit(settings.bulk_per_minute)
        self._opening = threading.Lock()
        self._backend: Backend | None = None

    def open(self) -> Backend:
        with self._opening:
            if self._backend is None:
                settings = self.settings
                field_definitions(settings.research_fields)
                backend = Backend(open_database(settings.location, read_only=settings.read_only), settings)
                if not settings.read_only:
                    _tidy_up(backend)
                if not (settings.db or settings.read_only):
                    load_starter_once(backend)
                self._backend = backend
            return self._backend

    def close(self) -> None:
        if self._backend is not None:
            self._backend.close()

    def is_healthy(self) -> bool:
        try:
            with self.open().database.reading():
                return True
        except CatalogueError:
            return False

    def call(self, tool: str, sent: Mapping[str, Any], caller: Caller) -> Answer:
        """Runs an operation, and returns any failure as an answer instead of raising it."""
        try:
            return self.run(tool, sent, caller)
        except CatalogueError as error:
            return answer_of(error.envelope(), may_cut=not caller.wants_everything)

    def run(self, tool: str, sent: Mapping[str, Any], caller: Caller) -> Answer:
        try:
            operation = find_operation(self.tools, find_tool(self.tools, tool), sent.get("operation"))
            return self._run(operation, sent, caller)
        except CatalogueError:
            raise
        except Exception as error:
            log.exception("unexpected failure in %s", tool)
            raise CatalogueError(
                "The server failed unexpectedly, and left no change half made. Its log has the cause."
            ) from error

    def _run(self, operation: Operation[Any], sent: Mapping[str, Any], caller: Caller) -> Answer:
        call = Call(self.open(), self.tools, caller, operation.tool, operation.name)
        call.require_rights(operation)
        arguments = self._parse(operation, sent, call.remarks)
        if isinstance(arguments, Writing):
            call.preview, call.reason = arguments.preview, arguments.reason or None
            call.needs_index, call.is_bulk = arguments.needs_index, operation.bulk(arguments)
        if isinstance(arguments, Journalled) and call.preview:
            call.window = arguments.window
        if isinstance(arguments, CatalogueWrite) and (arguments.propose or call.rights == Rights.PROPOSE):
            call.is_proposing = call.is_bulk = call.needs_index = True
        if call.is_bulk:
            self._rate_limit.admit(caller.name)
        run = partial(_result, operation, call, arguments)
        result = propose(call, sent, run) if call.is_proposing and not call.preview else run()
        body = {"success": True, **result, **call.outcome, **call.remarks.fields()}
        if call.preview:
            body |= {"preview": True, "message": f"Preview only, nothing stored: {body['message']}"}
        asks_for_a_size = isinstance(arguments, Paged) and "limit" in arguments.model_fields_set
        may_cut = not (operation.never_cut or caller.wants_everything or asks_for_a_size)
        return answer_of(body, may_cut=may_cut, inside_results=operation.cuts_inside_results)

    def _parse(self, operation: Operation[Any], sent: Mapping[str, Any], remarks: Remarks) -> Arguments:
        try:
            return parse_arguments(self.tools, operation, sent, remarks)
        except Invalid as refusal:
            problems = refusal.details["errors"]
            if operation.needs_known_class and not any(problem["field"] == "program_class" for problem in problems):
                raise Invalid.of(problems + self._class_problems(sent)) from None
            raise

    def _class_problems(self, sent: Mapping[str, Any]) -> list[Any]:
        """Checks `program_class` against the database, so that a wrong one is reported with the other problems."""
        name = sent.get("program_class")
        if not name or not isinstance(name, str):
            return []
        try:
            species_type = SPECIES_TYPE.read(sent.get("species_type"))
        except ValueError:
            species_type = None
        try:
            with self.open().reading() as reader:
                Classes(reader).require(species_type, name)
        except Invalid as refusal:
            return list(refusal.details["errors"])
        return []


def _tidy_up(backend: Backend) -> None:
    """Removes the half-written backups and exports of processes that were killed."""
    database, data_folder = backend.database.engine.path, backend.settings.data_dir or working_folder()
    for folder in filter(None, (database and database.parent, data_folder, Path(tempfile.gettempdir()))):
        remove_abandoned(folder.expanduser())


def _result(operation: Operation[Any], call: Call, arguments: Arguments) -> Any:
    if operation.context is Reader:
        with call.reading() as reader:
            return operation.handler(reader, arguments)
    if operation.context is Editor:
        return call.write(lambda editor: operation.handler(editor, arguments))
    return operation.handler(call, arguments)
