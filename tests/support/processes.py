"""Servers in processes of their own, spoken to in plain JSON-RPC."""

import json
import os
import subprocess
import time
from contextlib import contextmanager, suppress

import httpx

from tests.support.client import COMMAND
from tests.support.postgres import free_port

HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "tests", "version": "1"}}


class StdioServer:
    def __init__(self, *arguments, command=(*COMMAND, "serve"), stderr=subprocess.DEVNULL, **variables):
        words = [*command, *map(str, arguments)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": stderr}
        self.process = subprocess.Popen(words, env=os.environ | variables, **pipes)
        self.last_id = 0
        self.send("initialize", HELLO)
        self.receive()
        self.write(b'{"jsonrpc":"2.0","method":"notifications/initialized"}')

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.process.kill()
        with suppress(BrokenPipeError):
            self.process.__exit__(*failure)

    def write(self, line):
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def send(self, method, params):
        self.last_id += 1
        self.write(json.dumps({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}).encode())

    def receive(self):
        return json.loads(self.process.stdout.readline())

    def begin(self, tool, operation, /, **arguments):
        self.send("tools/call", {"name": tool, "arguments": {"operation": operation, **arguments}})

    def call(self, tool, operation, /, **arguments):
        self.begin(tool, operation, **arguments)
        return self.receive()["result"]["structuredContent"]

    def ok(self, tool, operation, /, **arguments):
        body = self.call(tool, operation, **arguments)
        assert body["success"], body
        return body


class HttpServer:
    def __init__(self, db, log, *arguments, **variables):
        port, self.log = free_port(), log
        self.url = f"http://127.0.0.1:{port}"
        words = [*COMMAND, "serve", "--db", str(db), "--transport", "http", "--port", str(port), *arguments]
        with log.open("wb") as stderr:
            self.process = subprocess.Popen(words, env=os.environ | variables, stderr=stderr)
        self.http = httpx.Client(base_url=self.url, trust_env=False, timeout=60)

    def wait_until_up(self):
        while self.process.poll() is None:
            with suppress(httpx.TransportError):
                return self.http.get("/health")
            time.sleep(0.05)
        raise AssertionError(self.log.read_text())

    def post(self, body, token=None, **headers):
        headers |= {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        return self.http.post(
            "/mcp", content=body, headers=headers | ({"Authorization": f"Bearer {token}"} if token else {})
        )

    def call(self, tool, operation, /, token=None, **arguments):
        return answer_in(self.post(request(tool, operation, **arguments), token))

    def ok(self, tool, operation, /, **arguments):
        body = self.call(tool, operation, **arguments)
        assert body["success"], body
        return body


def request(tool, operation, /, **arguments):
    params = {"name": tool, "arguments": {"operation": operation, **arguments}}
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})


def answer_in(response):
    return json.loads(response.text.rpartition("\ndata: ")[2])["result"]["structuredContent"]


@contextmanager
def http_servers(db, folder, *arguments, count=1, **variables):
    servers = [HttpServer(db, folder / f"server{number}.log", *arguments, **variables) for number in range(count)]
    try:
        for server in servers:
            server.wait_until_up()
        yield servers
    finally:
        for server in servers:
            server.http.close()
            server.process.kill()
            server.process.wait()
