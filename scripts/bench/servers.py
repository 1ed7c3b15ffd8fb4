#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""servers.py SERVER COMMAND...: run a command while redis, nginx or postgres is under load.

The command finds the process that serves the load in $SERVER_PID. Tests and
benchmarks import this file, to start, load and stop the same servers.

A server listens on loopback and runs from a scratch folder, as nobody if we are
root. Its load is one client that waits for each answer. So the server gets one
request each time it wakes, and does the same work for it however slowly it runs.
"""
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from programs import TIED, TOP, output, scratch_folder

HOST = "127.0.0.1"
NOBODY = 65534
UNPRIVILEGED = TIED + ([f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
                       if os.geteuid() == 0 else [])
# How long a server may take to start or stop, under valgrind on a busy machine.
PATIENCE = 300
# The seconds after which a load that nobody stopped ends by itself.
LONGEST_LOAD = 3600


def succeeds(argv: list[str]) -> bool:
    return subprocess.run(argv, capture_output=True).returncode == 0


def cpu_ticks(pid: int) -> int:
    """The hundredths of a second for which a process has run, or 0 if it is gone."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return 0
    return int(fields[11]) + int(fields[12])


class Server(ABC):
    name: str
    binary: str
    argv: list[str]
    process: subprocess.Popen[bytes]
    # Enough requests to outweigh what varies from one start of the server to the next.
    batch = 10000

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with socket.create_server((HOST, 0)) as free:
            self.port = str(free.getsockname()[1])

    @abstractmethod
    def answers(self) -> bool:
        """Whether the server is ready for clients."""

    @abstractmethod
    def client(self, requests: int) -> list[str]:
        """The command that sends the server that many requests."""

    def fill(self) -> None:
        """Store the data that the requests ask for."""

    def give_folder(self) -> None:
        if os.geteuid() == 0:
            output("chown", "-hR", f"{NOBODY}:{NOBODY}", str(self.folder))

    def unpack(self) -> Path:
        """Copy the server's files to its folder: the user nobody may be unable to reach build/."""
        files = TOP / "build/servers" / self.name
        if not files.is_dir():
            sys.exit(f"error: {files} is missing. Run: make servers")
        shutil.copytree(files, self.folder, symlinks=True, dirs_exist_ok=True)
        return self.folder / "usr"

    def wait_until(self, what: str, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE
        while not condition():
            if self.process.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"error: {self.name} did not {what}. Its log says:\n" +
                         (self.folder / "log").read_text())
            time.sleep(0.05)

    @contextmanager
    def running(self, prefix: Sequence[str] = ()) -> Iterator[None]:
        """Run the server, under the command in `prefix` if there is one."""
        self.give_folder()
        with open(self.folder / "log", "wb") as log:
            self.process = subprocess.Popen([*UNPRIVILEGED, *prefix, *self.argv], cwd=self.folder,
                                            stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            self.wait_until("start", self.answers)
            self.fill()
            yield
        finally:
            self.process.send_signal(signal.SIGINT)
            self.process.wait(PATIENCE)

    def processes(self) -> list[int]:
        children = subprocess.run(["pgrep", "-P", str(self.process.pid)], capture_output=True)
        return [self.process.pid, *map(int, children.stdout.split())]

    @contextmanager
    def loaded(self) -> Iterator[int]:
        """Put the server under load. Yields the pid that does the work, once it has warmed up."""
        before = {pid: cpu_ticks(pid) for pid in self.processes()}
        load = subprocess.Popen([*TIED, "timeout", str(LONGEST_LOAD), *self.client(50_000_000)],
                                stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)

        def busy() -> list[int]:
            if load.poll() is not None:
                sys.exit(f"error: the load on {self.name} ended early")
            return [pid for pid in self.processes() if cpu_ticks(pid) > before.get(pid, 0) + 30]

        try:
            self.wait_until("get busy", lambda: bool(busy()))
            yield busy()[0]
        finally:
            load.terminate()
            load.wait()


class Redis(Server):
    """GET of one key."""
    name = "redis"
    # Debian has one program, which is the server when it is called redis-server.
    binary = "/usr/bin/redis-check-rdb"

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        (folder / "redis-server").symlink_to(self.binary)
        self.connection = ["-h", HOST, "-p", self.port]
        # Work that a timer starts would weigh more under valgrind, so keep it rare.
        self.argv = [f"{folder}/redis-server", "--bind", HOST, "--port", self.port,
                     "--save", "", "--hz", "1"]

    def answers(self) -> bool:
        return succeeds(["redis-cli", *self.connection, "ping"])

    def fill(self) -> None:
        output("redis-cli", *self.connection, "set", "key:__rand_int__", "value")

    def client(self, requests: int, clients: int = 1) -> list[str]:
        return ["redis-benchmark", *self.connection, "-t", "get", "-c", str(clients),
                "-n", str(requests), "--csv"]


class Nginx(Server):
    """GET of one small file, from one worker, on a connection that stays open."""
    name = "nginx"

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.binary = f"{self.unpack()}/sbin/nginx"
        self.argv = [self.binary, "-p", str(folder), "-c", "nginx.conf", "-e", "stderr"]
        temporary = " ".join(f"{kind}_temp_path temp;"
                             for kind in ("client_body", "fastcgi", "proxy", "scgi", "uwsgi"))
        (folder / "html").mkdir()
        (folder / "html/page.html").write_text("<p>A page.</p>\n" * 40)
        (folder / "nginx.conf").write_text(f"""
            daemon off;
            pid pid;
            error_log stderr;
            events {{}}
            http {{
                {temporary}
                access_log /dev/null;
                keepalive_requests 1000000000;
                server {{ listen {HOST}:{self.port}; root html; }}
            }}""")

    def answers(self) -> bool:
        return succeeds(self.client(1))

    def client(self, requests: int) -> list[str]:
        return ["ab", "-q", "-k", "-n", str(requests), f"http://{HOST}:{self.port}/page.html"]


class Postgres(Server):
    """pgbench's SELECT of a random row."""
    name = "postgres"
    batch = 3000

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.bin = self.unpack() / "lib/postgresql/15/bin"
        self.binary = f"{self.bin}/postgres"
        self.argv = [self.binary, "-D", "data", "-h", HOST, "-p", self.port, "-k", "", "-F",
                     "-c", "autovacuum=off", "-c", "jit=off"]
        self.connection = ["-h", HOST, "-p", self.port, "-U", "postgres"]
        # Set a password, since whoever logs in can run commands as the server's user.
        os.environ["PGPASSWORD"] = secrets.token_hex()
        (folder / "password").write_text(os.environ["PGPASSWORD"])
        self.give_folder()
        subprocess.run([*UNPRIVILEGED, f"{self.bin}/initdb", "--no-sync", "--no-locale",
                        "--auth=password", "--pwfile=password", "-U", "postgres", "data"],
                       cwd=folder, stdout=subprocess.DEVNULL, check=True)
        # Create the tables once, here, so that later runs are alike and valgrind never does it.
        with self.running():
            subprocess.run([f"{self.bin}/pgbench", *self.connection, "-i", "postgres"],
                           capture_output=True, check=True)

    def answers(self) -> bool:
        return succeeds([f"{self.bin}/pg_isready", *self.connection, "-d", "postgres"])

    def client(self, requests: int) -> list[str]:
        return [f"{self.bin}/pgbench", *self.connection, "-n", "-S", "-t", str(requests),
                "postgres"]


SERVERS: dict[str, Callable[[Path], Server]] = {
    Redis.name: Redis, Nginx.name: Nginx, Postgres.name: Postgres}


@contextmanager
def prepared(name: str) -> Iterator[Server]:
    """A server that is ready to run, in a folder that is removed afterwards."""
    with scratch_folder() as folder:
        yield SERVERS[name](folder)


def main() -> None:
    if len(sys.argv) < 3 or sys.argv[1] not in SERVERS:
        sys.exit(__doc__)
    with prepared(sys.argv[1]) as server, server.running(), server.loaded() as pid:
        sys.exit(subprocess.call(sys.argv[2:], env=os.environ | {"SERVER_PID": str(pid)}))


if __name__ == "__main__":
    main()
