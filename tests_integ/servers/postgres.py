"""A real PostgreSQL on loopback, and PgBouncer in front of it. Tests skip where the programs are missing."""

import contextlib
import glob
import os
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

import pytest

PASSWORD = "s3cret-of-the-tests"
# Both programs refuse to run as root.
_AS_USER = {"user": "nobody"} if hasattr(os, "geteuid") and os.geteuid() == 0 else {}


def find_program(name):
    """Debian keeps these programs off the PATH."""
    folders = [os.environ["PATH"], *sorted(glob.glob("/usr/lib/postgresql/*/bin"), reverse=True), "/usr/sbin"]
    return shutil.which(name, path=os.pathsep.join(folders))


class Postgres:
    """Without `fsync`, a commit survives a crash of the server, though not one of the machine."""

    def __init__(self, fsync=False):
        self.port = _free_port()
        self._fsync = fsync
        self._folder = Path(tempfile.mkdtemp(prefix="postgres-"))

    def __enter__(self):
        if _AS_USER:
            shutil.chown(self._folder, **_AS_USER)
        (self._folder / "password").write_text(PASSWORD)
        options = ["--username=desk", "--auth=password", "--pwfile=password", "--encoding=UTF8", "--no-locale"]
        self._run("initdb", "--pgdata=data", "--no-sync", *options)
        self.start()
        return self

    def __exit__(self, *error):
        self.crash()
        shutil.rmtree(self._folder)

    def start(self):
        settings = f"-h 127.0.0.1 -p {self.port} -k '' -c fsync={self._fsync} -c max_connections=300"
        self._run("pg_ctl", "start", "--pgdata=data", "--log=log", "--wait", f"--options={settings}")

    def crash(self):
        self._run("pg_ctl", "stop", "--pgdata=data", "--mode=immediate")

    def url(self, database):
        return f"postgresql://desk:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        import psycopg

        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    @contextlib.contextmanager
    def pooled(self, url):
        """Give the URL of the same database behind PgBouncer, in transaction mode."""
        port = _free_port()
        (self._folder / "users").write_text(f'"desk" "{PASSWORD}"\n')
        (self._folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={self.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = plain\nauth_file = users\npool_mode = transaction\n"
            "default_pool_size = 3\nserver_round_robin = 1\n"
        )
        command = [find_program("pgbouncer"), "--quiet", "pgbouncer.ini"]
        with subprocess.Popen(command, cwd=self._folder, **_AS_USER) as pooler:
            try:
                _wait_for(port, pooler)
                yield url.replace(f":{self.port}/", f":{port}/")
            finally:
                pooler.kill()

    def _run(self, program, *arguments):
        command = [find_program(program), *arguments]
        done = subprocess.run(command, cwd=self._folder, capture_output=True, text=True, **_AS_USER)
        assert done.returncode == 0, done.stderr


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _wait_for(port, process):
    while True:
        assert process.poll() is None, "PgBouncer did not start"
        with contextlib.suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.05)


@pytest.fixture(scope="session")
def postgres():
    pytest.importorskip("psycopg", reason="needs the extra `postgres`")
    if find_program("initdb") is None:
        pytest.skip("needs PostgreSQL's initdb and pg_ctl")
    with Postgres() as server:
        yield server
