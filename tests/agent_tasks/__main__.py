"""Serves the tasks on a loopback port, so that a model can do them with curl.

GET  /server              the server's instructions, tools and resources
GET  /tasks/N             the wording of a task: 1 to 30 are the first set, and 31 to 40 confirm it
POST /tasks/N/call/TOOL   calls a tool, with its arguments as the JSON body (counted)
POST /tasks/N/read        reads the resource whose URI is the body (counted)
POST /tasks/N/answer      ends the task, with the final answer as the body
GET  /score               the score sheet of the tasks that have ended
"""

import argparse
import json
import os
import signal
from contextlib import ExitStack, closing, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mcp import McpError

from tests.agent_tasks import TASKS
from tests.agent_tasks.task import Attempt, attempt
from tests.support.client import connect
from tests.support.databases import build_club
from tests.support.services import Authorities


class Exam:
    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self.folder, self.stack = folder, stack
        self.template = build_club(folder / "template.db", "ours")
        self.begun: dict[str, tuple[Attempt, ExitStack, list[dict[str, Any]]]] = {}
        self.ended: dict[str, dict[str, Any]] = {}

    def respond(self, method: str, path: str, body: str) -> Any:
        match method, *path.strip("/").split("/"):
            case "GET", "server":
                return self.shown()
            case "GET", "score":
                totals = {key: sum(row[key] for row in self.ended.values()) for key in ("right", "calls", "shortest")}
                return {"ended": len(self.ended), **totals, "tasks": self.ended}
            case "GET", "tasks", number if number in TASKS:
                return {"task": TASKS[number].words}
            case "POST", "tasks", number, *_ if number in self.ended:
                raise ValueError("This task has ended.")
            case "POST", "tasks", number, "call", tool if number in TASKS:
                return self.ask(number, "call_tool_mcp", tool, json.loads(body))
            case "POST", "tasks", number, "read" if number in TASKS:
                return self.ask(number, "read_resource", body.strip())
            case "POST", "tasks", number, "answer" if number in TASKS:
                return self.end(number, body)
        raise ValueError(__doc__)

    def shown(self) -> dict[str, Any]:
        with connect(self.template, data_dir=self.folder) as agent:
            shown = {"instructions": agent.client.initialize_result.instructions}
            for kind in ("tools", "resources", "resource_templates"):
                shown[kind] = [each.model_dump(mode="json", exclude_none=True) for each in agent.run(f"list_{kind}")]
            return shown

    def begin(self, number: str) -> tuple[Attempt, ExitStack, list[dict[str, Any]]]:
        if number not in self.begun:
            own = self.stack.enter_context(ExitStack())
            self.begun[number] = own.enter_context(attempt(TASKS[number], self.template, self.folder / number)), own, []
        return self.begun[number]

    def ask(self, number: str, method: str, *request: Any) -> Any:
        tried, _, log = self.begin(number)
        try:
            result = tried.agent.run(method, *request)
        except (McpError, ValueError) as error:
            answer, failed = {"error": str(error)}, True
        else:
            contents, failed = (result, False) if method == "read_resource" else (result.content, result.isError)
            answer = contents[0].text
            with suppress(ValueError):
                answer = json.loads(answer)
        log.append({"request": request, **({"error": answer} if failed else {})})
        return answer

    def end(self, number: str, answer: str) -> dict[str, str]:
        tried, own, log = self.begin(number)
        with own:
            score = {"right": not tried.faults(answer), "calls": len(log), "shortest": len(tried.task.solution)}
        self.ended[number] = {**score, "answer": answer, "log": log}
        del self.begun[number]
        return {"ended": number}


def serve(exam: Exam, port: int) -> None:
    """Answers one request at a time, since two servers in one process must never be called at once."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            try:
                status, answer = 200, exam.respond(self.command, self.path, body.decode())
            except ValueError as error:
                status, answer = 400, {"bad_request": str(error)}
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(f"{json.dumps(answer, ensure_ascii=False)}\n".encode())

        do_POST = do_GET

    with HTTPServer(("127.0.0.1", port), Handler) as server, suppress(KeyboardInterrupt):
        print(f"http://127.0.0.1:{server.server_port}", flush=True)
        server.serve_forever()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--port", type=int, default=0, help="By default a free one is chosen.")
    port = parser.parse_args().port
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with TemporaryDirectory() as folder, closing(Authorities()) as authorities, ExitStack() as stack:
        # A task must not see the user's settings, or reach a real service.
        for name in [name for name in os.environ if name.startswith(("SPECIES_MCP_", "IUCN_"))]:
            del os.environ[name]
        for source in ("iucn", "gbif", "worms"):
            os.environ[f"SPECIES_MCP_{source.upper()}_URL"] = f"{authorities.url}/{source}"
        serve(Exam(Path(folder), stack), port)


if __name__ == "__main__":
    main()
