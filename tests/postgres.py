"""A private PostgreSQL cluster on loopback."""

import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.scenarios.harness import free_port

PASSWORD = "hunter2-of-the-database"


def postgres_programs():
    """The folder that holds initdb, if there is one."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return found and Path(found).resolve().parent


class Postgres:
    def __enter__(self):
        self._user = "nobody" if os.getuid() == 0 else None  # PostgreSQL refuses to run as root.
        self._folder = Path(tempfile.mkdtemp(prefix="deskhand-postgres-"))
        self._numbers = itertools.count(1)
        self.port = free_port()
        if self._user:
            shutil.chown(self._folder, self._user)
        (self._folder / "password").write_text(PASSWORD)
        (self._folder / "password").chmod(0o644)
        access = ("--username=deskhand", "--pwfile=password", "--auth=scram-sha-256")
        self._run("initdb", "--no-sync", "--encoding=UTF8", "--locale=C", *access)
        self.start()
        return self

    def __exit__(self, *_):
        self.stop(check=False)
        shutil.rmtree(self._folder)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -c unix_socket_directories=''"
        self._run("pg_ctl", "start", "--wait", "--log=log", "-o", options)

    def stop(self, *, check=True):
        """As a crash would."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate", check=check)

    def new_database(self):
        """Returns its URL."""
        name = f"desk{next(self._numbers)}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def _url(self, name):
        return f"postgresql://deskhand:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def _run(self, program, *arguments, check=True):
        subprocess.run(
            [postgres_programs() / program, "--pgdata=data", *arguments],
            cwd=self._folder,
            user=self._user,
            stdout=subprocess.DEVNULL,
            check=check,
            timeout=120,
        )
