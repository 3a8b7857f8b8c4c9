"""Usage: drive.py SCENE SERVER [ROUNDS | WRAPPER...]. Takes snapshots of a build of server.c."""

import json
import os
import random
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path


class Server:
    def __init__(self, options, wrapper):
        command = [*wrapper, "xgraph", "record", *options, "--", sys.argv[2]]
        self.record = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.pid = int(self.record.stdout.readline())
        self.idle_code = self.code()

    def wish(self, letter):
        self.record.stdin.write(letter.encode() + b"\n")
        self.record.stdin.flush()

    def code(self):
        """The bytes that switch the entry of handle on and off."""
        symbols = subprocess.check_output(["nm", sys.argv[2]], text=True).splitlines()
        offset = next(int(line.split()[0], 16) for line in symbols if line.endswith(" handle"))
        maps = Path(f"/proc/{self.pid}/maps").read_text().splitlines()
        base = next(int(line.split("-")[0], 16) for line in maps if os.path.basename(sys.argv[2]) in line)
        with open(f"/proc/{self.pid}/mem", "rb", buffering=0) as memory:
            memory.seek(base + offset)
            return memory.read(2)

    def await_code(self, idle):
        deadline = time.monotonic() + 60
        while (self.code() == self.idle_code) != idle:
            assert time.monotonic() < deadline
            time.sleep(0.005)

    def start(self, *options, pid=None):
        command = ["xgraph", "snapshot", str(pid or self.pid), *options]
        return subprocess.Popen(command, stderr=subprocess.PIPE, text=True)

    def take(self, *options, wish=None, pid=None):
        asker = self.start(*options, pid=pid)
        while wish is not None and asker.poll() is None:
            time.sleep(0.15)
            self.wish(wish)
        said = asker.communicate()[1]
        assert asker.returncode == 0, said
        return said

    def refusal(self, *options, pid=None):
        asker = self.start(*options, pid=pid)
        said = asker.communicate()[1]
        assert asker.returncode == 1, said
        return said


@contextmanager
def running(*options, wrapper=()):
    server = Server(options, wrapper)
    try:
        yield server
        assert server.record.poll() is None
    finally:
        server.record.stdin.close()
        status = server.record.wait()
    assert status == 0


def ask(*words):
    return json.loads(subprocess.check_output(["xgraph", *words, "snapshot.xray", "-f", "json"]))


def edges():
    profile = ask("--strict")
    names = {0: "root"} | {row["id"]: row["name"] for row in profile["functions"]}
    return {(names[edge["caller"]], names[edge["callee"]]): edge for edge in profile["edges"]}


def check_callers():
    found = edges()
    assert {callee for caller, callee in found if caller == "root"} <= {"main", "worker", "serve"}, found.keys()
    assert {caller for caller, callee in found if callee == "handle"} == {"serve"}
    assert ("worker", "serve") in found


def check_open_calls():
    """Each thread's outermost call spans the snapshot, however long before it began."""
    profile = ask("--clock", "wall")
    rows = {row["name"]: row for row in profile["functions"]}
    assert rows["main"]["count"] == 0 and rows["main"]["open"] == 2  # it has forked
    assert 0 < rows["main"]["total"] <= 2 * profile["duration"], (rows["main"], profile["duration"])
    assert sum(row.get("blocked", 0) for row in rows.values()) <= profile["threads"] * profile["duration"]
    assert rows["serve"]["total"] >= rows["serve"]["self"] + rows["handle"]["total"]
    return profile["duration"] / profile["ticks_per_second"]


def first_cause():
    cause = ask("tail", "--function", "handle", "--above", "10ms")["causes"][0]
    return cause["name"], cause["state"]


def triggers():
    with running("--standby") as server:
        server.take("--for", "100ms", pid=server.record.pid)
        check_callers()
        for wish, cause in (("s", ("sleeps", "blocked")), ("r", ("spins", "running"))):
            assert "2 slow calls" in server.take("--when", "handle>20ms", "--count", "2", wish=wish)
            assert first_cause() == cause
            check_callers()
        server.take("--when", "handle>5ms", wish="l")
        assert first_cause() == ("takes_lock", "blocked")
        assert any(callee == "holds_lock" for _, callee in edges())
        server.take("--for", "100ms", "--skip", "parse")
        assert ("handle", "parse") not in edges()
        assert server.code() == server.idle_code


def ring():
    with running("--ring-size", "256K") as server:
        time.sleep(0.5)
        server.take()
        check_callers()
        check_open_calls()
        began = time.monotonic()
        server.take("--for", "100ms")
        assert 0.09 < check_open_calls() < time.monotonic() - began + 0.1
        server.take()
        assert os.path.getsize("snapshot.xray") < 1_000_000  # the ring, and the buffers that were being filled
        # The slow call is many times the size of the ring.
        server.take("--when", "floods>1us", wish="f")
        assert edges()["floods", "parse"]["count"] >= 1_000_000
        assert edges()["handle", "floods"]["count"] >= 1
    with running("--ring-size", "64M") as server:
        time.sleep(0.1)
        server.wish("h")
        time.sleep(0.3)
        server.take()
        words = ["xgraph", "tail", "snapshot.xray", "--function", "handle"]
        assert "Still open" in subprocess.check_output(words, text=True)


def replaced():
    with running("--standby", wrapper=sys.argv[3:]) as server:
        os.unlink(sys.argv[2])
        server.take("--for", "100ms")
        check_callers()


def files():
    with running("--standby") as server:
        program = Path(sys.argv[2]).read_bytes()
        asker = server.start("--for", "100s", "-o", sys.argv[2])
        assert "both an input and the output" in asker.communicate()[1] and asker.returncode
        assert Path(sys.argv[2]).read_bytes() == program
        server.await_code(idle=True)

        server.take("--for", "100ms")
        earlier = Path("snapshot.xray").read_bytes()
        assert "no call of handle was that slow" in server.refusal("--when", "handle>100s", "--for", "50ms")
        assert Path("snapshot.xray").read_bytes() == earlier

        assert "cut at its --max-size" in server.take("--for", "100s", "--max-size", "200K")
        assert os.path.getsize("snapshot.xray") <= 200 << 10 and Path("snapshot.xray.old").read_bytes() == earlier
        assert "--max-size" in ask()["recording"]["lost"]

        # An interrupt saves the slow calls so far.
        for _ in range(100):
            asker = server.start("--when", "sleeps>1ms", "--count", "1000")
            server.await_code(idle=False)
            for _ in range(3):
                server.wish("s")
                time.sleep(0.1)
            asker.send_signal(signal.SIGINT)
            said = asker.communicate()[1]
            server.await_code(idle=True)
            if "nothing was written" not in said:
                break
        assert asker.returncode == 0 and "slow call" in said, said
        assert ("handle", "sleeps") in edges()


def stuck():
    """A call that does not end is slow too: when the time is up, or else after some seconds."""
    with running("--ring-size", "1M") as server:
        server.wish("h")
        while server.start("--when", "handle>1s", "--for", "100ms").wait():
            continue
    with running("--standby") as server:
        asker = server.start("--when", "handle>400ms")
        server.await_code(idle=False)
        time.sleep(0.1)
        server.wish("h")
        assert "slow call" in asker.communicate()[1]
        words = ["xgraph", "tail", "snapshot.xray", "--function", "handle", "--above", "400ms"]
        assert "Still open" in subprocess.check_output(words, text=True)


def confined():
    with running("--standby") as server:
        server.take("--when", "handle>1us", wish="")
        assert {("main", "serve"), ("serve", "handle")} <= edges().keys()


def idle():
    with running("--standby") as server:
        for pid in (server.pid, server.record.pid):
            shared = Path(f"/proc/{pid}/status").read_text().split("RssShmem:")[1].split()[0]
            assert int(shared) < 1024, shared
        Path("snapshot.xray").write_text("earlier")
        assert "no traced function ran" in server.refusal("--for", "50ms")
        assert Path("snapshot.xray").read_text() == "earlier"


def refusals():
    with running("--standby") as server:
        assert "does not run under" in server.refusal(pid=os.getpid())
        assert "did you mean 'handle'" in server.refusal("--when", "handel>1ms")
        assert "--for or --when" in server.refusal()
        waiting = server.start("--when", "handle>100s")
        server.await_code(idle=False)
        assert "another snapshot" in server.refusal("--for", "1s")
        waiting.kill()
        waiting.wait()
        server.await_code(idle=True)
        assert not list(Path().glob("*xray*")) and not list(Path().glob(".xgraph*"))
        if os.geteuid() == 0:
            check_strangers(server)


def check_strangers(server):
    """The tool may lie where another user cannot reach it, so it is passed as a descriptor."""
    tool = os.open(subprocess.check_output(["which", "xgraph"], text=True).strip(), os.O_RDONLY)
    words = [f"/proc/self/fd/{tool}", "snapshot", str(server.pid), "--for", "1s"]
    words += ["-o", f"/tmp/xgraph-stranger-{server.pid}.xray"]
    run = subprocess.run(words, user=65534, pass_fds=[tool], cwd="/", capture_output=True, text=True, check=False)
    assert "another user's" in run.stderr, run.stderr


def usage_of(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    kilobytes = int(status.split("RssAnon:")[1].split()[0])
    return len(os.listdir(f"/proc/{pid}/fd")), kilobytes


def many():
    chance = random.Random(16)
    choices = [[], ["--skip", "parse"], ["--overhead", "5%"], ["--when", "handle>1us"]]
    with running("--standby") as server:
        readings = []
        for _ in range(int(sys.argv[3])):
            asker = server.start("--for", f"{chance.randint(1, 30)}ms", *chance.choice(choices))
            said = asker.communicate()[1]
            assert asker.returncode == 0 or "nothing was written" in said, said
            readings.append([usage_of(pid) for pid in (server.pid, server.record.pid)])
        early, late = readings[len(readings) // 4], readings[-1]
        print(f"descriptors and KiB of the server and of record: {early}, then {late}")
        for (files, kilobytes), (later_files, later_kilobytes) in zip(early, late, strict=True):
            assert later_files <= files + 1
            assert later_kilobytes < kilobytes + 2048 or "sanitized" in sys.argv
        server.take("--for", "100ms")
        check_callers()


scenes = (triggers, ring, replaced, files, stuck, confined, idle, refusals, many)
{scene.__name__: scene for scene in scenes}[sys.argv[1]]()
