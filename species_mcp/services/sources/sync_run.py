"""Runs a sync with an outside service. Each answer is committed as it comes, so a stopped run loses nothing."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import partial

from species_mcp.errors import DatabaseError, UpstreamError, counted
from species_mcp.index.entries import Entry
from species_mcp.services.context import Backend, Editor, Remarks
from species_mcp.services.results import Written
from species_mcp.services.sources.attempts import IUCN, NOT_FOUND, SUCCESS
from species_mcp.services.sources.iucn import Assessment
from species_mcp.services.sources.lookups import LABELS, Lookup, connect, lookups, store
from species_mcp.services.sources.sync_report import Checked, Synced
from species_mcp.services.sources.web import Outage, OutOfTime, TimeOut

# So many failures in a row mean that the service is down, and asking on would only add to its load.
_FAILURES_TO_STOP = 5
_OUTCOMES = {SUCCESS: "updated", NOT_FOUND: "not_found"}


class Sync:
    def __init__(
        self, source: str, backend: Backend, write: Callable[[Callable[[Editor], Written]], object], remarks: Remarks
    ) -> None:
        self._source, self._backend, self._write, self._remarks = source, backend, write, remarks
        self._counts = Counter[str]()
        self._results: list[Checked] = []
        self._outage: Outage | None = None

    def run(self, entries: Sequence[Entry], due: int, progress: Callable[[int, int], None], seconds: float) -> Synced:
        """Looks up the species and stores the answers. After `seconds` it asks about no more."""

        def report_progress() -> None:
            progress(self._counts.total(), len(entries))

        with closing(connect(self._source, self._backend.settings, report_progress)) as service, suppress(OutOfTime):
            service.stop_after(seconds)
            failures = 0
            for lookup in lookups(self._source, service, self._backend, entries):
                if not self._keep(lookup):
                    break
                outage = lookup.found if isinstance(lookup.found, Outage) else None
                if outage and outage is not self._outage:
                    # Waiting for a silent service is slow, so that counts double.
                    failures, self._outage = failures + (1 if outage.status else 2), outage
                    if outage.ends_the_run or failures >= _FAILURES_TO_STOP:
                        break
                elif not outage:
                    failures = 0
        if entries and not self._counts:
            self._outage = TimeOut()
        return self._conclusion(due)

    def _keep(self, lookup: Lookup) -> bool:
        counts = self._counts + Counter([_OUTCOMES.get(lookup.status, "failed")])
        try:
            self._write(partial(self._store, lookup, counts))
        except DatabaseError as error:
            # An error would claim that nothing has changed.
            if not self._counts:
                raise
            self._remarks.warnings.append(f"Stopped early. {error.message}")
            return False
        self._counts = counts
        self._results.append(_result(lookup))
        return True

    def _store(self, lookup: Lookup, counts: Counter[str], editor: Editor) -> Written:
        if not store(editor, self._source, lookup):
            editor.warn(f"{lookup.entry.name} was renamed or removed meanwhile, so its answer was not kept.")
        return {"message": self._summary(counts)}

    def _summary(self, counts: Counter[str]) -> str:
        tally = f"{counts['updated']:,} updated, {counts['not_found']:,} not found, {counts['failed']:,} failed"
        return f"Checked {counted(counts.total(), 'species')} with {LABELS[self._source]}: {tally}."

    def _conclusion(self, due: int) -> Synced:
        counts, outage = self._counts, self._outage
        synced: Synced = {
            "checked": counts.total(),
            "updated": counts["updated"],
            "not_found": counts["not_found"],
            "failed": counts["failed"],
            "remaining": due - counts["updated"] - counts["not_found"],
            "results": self._results,
            "message": self._summary(counts),
        }
        if outage:
            wait = {"retry_after": math.ceil(outage.retry_after)} if outage.retry_after is not None else {}
            if counts["failed"] == counts.total():
                raise UpstreamError(self._advice(outage), failed=counts["failed"], remaining=due, **wait)
            self._remarks.warnings.append(self._advice(outage))
            synced.update(wait)  # type: ignore[typeddict-item]
        if synced["remaining"]:
            self._remarks.hints.append("Call sync again to go on; it resumes with the species that are still due.")
        if counts["updated"] and self._source != IUCN:
            self._remarks.hints.append("audit with checks=outdated_name,unknown_name shows what this found.")
        return synced

    def _advice(self, outage: Outage) -> str:
        label = LABELS[self._source]
        if outage.status in (401, 403) and self._source == IUCN:
            return "IUCN refused the token. Set IUCN_API_TOKEN to a valid one, and restart the server."
        if outage.status == 429 or outage.retry_after:
            when = f"in {outage.retry_after:.0f} s" if outage.retry_after else "later"
            return f"{label} asks us to wait. Try again {when}."
        variable = f"SPECIES_MCP_{self._source.upper()}_URL"
        return f"{label} failed: {outage}. What we knew is kept. Try later, or check the network and {variable}."


def _result(lookup: Lookup) -> Checked:
    entry = lookup.entry
    result: Checked = {
        "group_id": entry.group_id,
        "canonical_name": entry.name,
        "status": _OUTCOMES.get(lookup.status, "failed"),
    }
    if isinstance(lookup.found, Assessment):
        result["iucn_redlist_category"] = lookup.found.category
        if entry.iucn_category and entry.iucn_category != lookup.found.category:
            result["previous_category"] = entry.iucn_category
    if lookup.version:
        result["red_list_version"] = lookup.version
    if lookup.detail:
        result["detail"] = lookup.detail
    return result
