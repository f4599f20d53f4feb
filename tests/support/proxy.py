"""A loopback relay in front of the tests' PostgreSQL, which can go silent or lose a commit."""

import socket
import threading
from contextlib import suppress


class Proxy:
    """`on_request` sees what each client sends, and may answer "silence", "lose the request" or "lose the answer"."""

    def __init__(self, url):
        self._upstream = int(url.rpartition(":")[2].partition("/")[0])
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = url.replace(f":{self._upstream}/", f":{self._listener.getsockname()[1]}/")
        self.on_request = lambda data: None
        self._sockets = [self._listener]
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        for each in self._sockets:
            _hang_up(each)

    def _accept(self):
        with suppress(OSError):
            while True:
                client, server = self._listener.accept()[0], socket.create_connection(("127.0.0.1", self._upstream))
                self._sockets += [client, server]
                for target in (self._requests, self._answers):
                    threading.Thread(target=target, args=(client, server), daemon=True).start()

    def _requests(self, client, server):
        with suppress(OSError):
            while data := client.recv(65_536):
                fault = self.on_request(data)
                if fault and fault.startswith("lose"):
                    _hang_up(client)
                if fault in (None, "lose the answer"):
                    server.sendall(data)
                if fault:
                    # The server is never told, as when a cable is cut.
                    return
            _hang_up(server)

    def _answers(self, client, server):
        with suppress(OSError):
            while data := server.recv(65_536):
                if not data.startswith(b"E") or b"25P03" not in data:
                    client.sendall(data)


def _hang_up(connection):
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
    connection.close()
