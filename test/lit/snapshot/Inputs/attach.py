"""Usage: attach.py SCENE. Takes snapshots of builds of lone_server.c that run by themselves."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
SLOW_CALL = ["--when", "handle>1us"]


def until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


class Server:
    def __init__(self, *command: str) -> None:
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        assert self.process.stdout and self.process.stdout.readline()
        self.pid = self.process.pid
        while children := self.read(f"task/{self.pid}/children"):
            self.pid = int(children.split()[0])

    def read(self, name: str) -> str:
        return Path(f"/proc/{self.pid}/{name}").read_text()

    def is_patched(self) -> bool:
        return "xgraph-arena" in self.read("maps")

    def send(self, request: bytes = b"\n") -> None:
        assert self.process.stdin
        self.process.stdin.write(request)

    def start(self, *options: str, tool: tuple[str, ...] = ("xgraph",)) -> subprocess.Popen[str]:
        return subprocess.Popen([*tool, "snapshot", str(self.pid), *options], stderr=subprocess.PIPE, text=True)

    def ask(self, *options: str, tool: tuple[str, ...] = ("xgraph",), status: int = 0) -> str:
        asker = self.start(*options, tool=tool)
        while asker.poll() is None:
            self.send()
            time.sleep(0.005)
        said = asker.communicate()[1]
        assert asker.returncode == status, said
        return said

    def check_snapshot(self, tool: tuple[str, ...] = ("xgraph",)) -> str:
        said = self.ask(*SLOW_CALL, tool=tool)
        profile = json.loads(subprocess.check_output(["xgraph", "-q", "snapshot.xray", "-f", "json"]))
        names = {row["id"]: row["name"] for row in profile["functions"]}
        edges = {(names.get(edge["caller"]), names[edge["callee"]]) for edge in profile["edges"]}
        assert {("serve", "handle"), ("handle", "usleep")} <= edges and not self.is_patched(), edges
        return said


@contextmanager
def running(*command: str) -> Iterator[Server]:
    server = Server(*command)
    with server.process:
        yield server
    assert server.process.returncode == 0


def refusals() -> None:
    with running("./server") as server:
        assert "give --for or --when" in server.ask(status=1)
        assert "did you mean 'handle'" in server.ask("--when", "handel>1ms", status=1)
        forbidden = ("env", "ASAN_OPTIONS=detect_leaks=0", "./refuses", "trace", "xgraph")  # that check needs ptrace
        assert "--cap-add SYS_PTRACE" in server.ask(*SLOW_CALL, tool=forbidden, status=1)
        assert not server.is_patched() and not Path("snapshot.xray").exists()
        waiting = server.start("--when", "handle>100s")
        until(server.is_patched)
        assert "another snapshot" in server.ask(*SLOW_CALL, status=1)
        waiting.kill()
        waiting.communicate()
        assert not server.is_patched()


def survives() -> None:
    with running("./server", "crowded") as server:
        assert "not traced" not in server.check_snapshot() + server.check_snapshot()
    with running("./server") as server:
        server.ask(*SLOW_CALL, "--count", "3", "--library", "libc")
        assert "usleep;" in subprocess.check_output(["xgraph", "-q", "snapshot.xray", "-f", "folded"], text=True)

        # A process that is stopped stays so.
        os.kill(server.pid, signal.SIGSTOP)
        until(lambda: "State:\tT" in server.read("status"))
        assert "no traced function ran" in server.ask("--for", "5ms", status=1)
        until(lambda: "State:\tT" in server.read("status"))
        os.kill(server.pid, signal.SIGCONT)

        # If even the keeper is killed, the next snapshot puts the code back.
        waiting = server.start("--when", "handle>100s")
        until(lambda: server.is_patched() and "TracerPid:\t0" in server.read("status"))
        os.kill(int(Path(f"/proc/{waiting.pid}/task/{waiting.pid}/children").read_text()), signal.SIGKILL)
        waiting.communicate()
        assert server.is_patched()
        server.check_snapshot()


def filters() -> None:
    with running("./confined") as server:
        until(lambda: "Seccomp:\t2" in server.read("status"))
        server.check_snapshot()
        assert "could kill it" in server.ask(*SLOW_CALL, tool=("./refuses", "perf", "xgraph"), status=1)
    with running("./server") as server:  # which confines itself while it is traced
        waiting = server.start(*SLOW_CALL, "--count", "20")
        until(server.is_patched)
        server.send(b"c")
        while waiting.poll() is None:
            server.send()
            time.sleep(0.002)
        assert waiting.returncode == 0 and not server.is_patched(), waiting.communicate()
    # A filter that both have inherited, as in a container.
    script = "sleep 60 | ./server > pid & until test -s pid; do :; done; xgraph snapshot $! --for 5ms; kill $! $(jobs -p)"
    run = subprocess.run(["./refuses", "perf", "bash", "-c", script], capture_output=True, text=True, check=False)
    assert "attached to process" in run.stderr, run.stderr


def users() -> None:
    """The tool and the server may lie where another user cannot reach them."""
    built = Path(shutil.which("xgraph") or "").parent.parent
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        shutil.copytree(built / "lib/xgraph", f"{folder}/lib/xgraph")
        os.mkdir(f"{folder}/bin")
        tool = (*NOBODY, shutil.copy(built / "bin/xgraph", f"{folder}/bin"))
        shutil.copy("server", folder)
        os.chmod(folder, 0o777)
        os.chdir(folder)
        with running("./server") as server:
            assert "another user's" in server.ask(*SLOW_CALL, tool=tool, status=1)
        with running(*NOBODY, "./server") as server:
            if not Path("/proc/sys/kernel/yama").exists():
                server.check_snapshot(tool)
            server.check_snapshot()


def containers() -> None:
    with running("unshare", "--net", "--pid", "--fork", "--mount-proc", "./server") as server:
        server.check_snapshot()


scenes = (refusals, survives, filters, users, containers)
{scene.__name__: scene for scene in scenes}[sys.argv[1]]()
