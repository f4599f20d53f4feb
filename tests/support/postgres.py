"""A private PostgreSQL server on loopback."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

from tests.support.databases import Db


def programs_folder():
    on_path = [Path(found).resolve() for found in [shutil.which("initdb")] if found]
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True) + on_path
    return found[0].parent if found else None


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Postgres:
    def __init__(self, programs, primary=None):
        """With a primary, this is its standby."""
        self.programs, self.port, self._serial = programs, free_port(), itertools.count()
        self.folder = Path(tempfile.mkdtemp(prefix="species-postgres-"))
        # PostgreSQL refuses to run as root.
        self.user = "nobody" if os.name == "posix" and os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        if primary:
            self._run(
                "pg_basebackup",
                "-d",
                primary.url("postgres"),
                "--write-recovery-conf",
                "--checkpoint=fast",
                "--no-sync",
            )
        else:
            self._run("initdb", "--username=club", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        self.start()

    def _run(self, program, *arguments):
        command = [self.programs / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, check=True, user=self.user, cwd=self.folder, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k {self.folder} -c fsync=off"
        self._run("pg_ctl", "start", "--wait", "--log", self.folder / "log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=fast")

    def close(self):
        self.stop()
        shutil.rmtree(self.folder)

    def url(self, name=None):
        return f"postgresql://club@127.0.0.1:{self.port}/{name or f'test{next(self._serial)}'}"

    def copy_of(self, template):
        url = self.url()
        Db(self.url("postgres")).sql(f"CREATE DATABASE {url.rpartition('/')[2]} TEMPLATE {template.rpartition('/')[2]}")
        return url

    def drop(self, url):
        Db(self.url("postgres")).sql(f"DROP DATABASE IF EXISTS {url.rpartition('/')[2]} WITH (FORCE)")
