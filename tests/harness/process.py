"""Child processes that cannot outlive their time limit."""

import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import pytest

TIME_LIMIT = 120  # Seconds. It ends hangs and measures nothing, so it is far above any run.

# Before a command, this makes file permissions hold for root too.
WITHOUT_PRIVILEGE = [] if os.geteuid() else ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"]


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str


def require(program):
    """Returns the path of `program`. Without it the test is skipped, or fails if the variable CI is set."""
    path = shutil.which(program)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")
    return path


def wait_until(condition, seconds=TIME_LIMIT):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.005)


def descendants(pid):
    # Launchers put ranks into process groups and sessions of their own, so only parentage finds them.
    children = defaultdict(list)
    for process in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError, IndexError):
            parent = Path(f"/proc/{process}/stat").read_bytes().rpartition(b")")[2].split()[1]
            children[int(parent)].append(int(process))
    found = list(children[pid])
    for child in found:
        found += children[child]
    return found


def kill_all_with(setting):
    """Ends the processes whose environment has `setting`. MVAPICH's launcher leaves ranks after an abort."""
    def none_left():
        found = False
        for process in filter(str.isdigit, os.listdir("/proc")):
            with contextlib.suppress(OSError):
                if os.fsencode(setting) in Path(f"/proc/{process}/environ").read_bytes().split(b"\0"):
                    os.kill(int(process), signal.SIGKILL)
                    found = True
        return not found

    wait_until(none_left)


class Process:
    """A running command. Leaving its `with` block kills whatever is left of it."""

    def __init__(self, command, cwd=None, env=None, **options):
        self.command = [str(word) for word in command]
        # Files, since a pipe stays open for as long as any orphan lives.
        self._streams = tempfile.TemporaryFile(), tempfile.TemporaryFile()
        self._child = subprocess.Popen(self.command, cwd=cwd, env=env, stdin=subprocess.DEVNULL,
                                       stdout=self._streams[0], stderr=self._streams[1],
                                       start_new_session=True, **options)
        self.pid = self._child.pid

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.kill()
        for stream in self._streams:
            stream.close()

    @property
    def running(self):
        return self._child.poll() is None

    @property
    def stdout(self):
        return self._text(0)

    @property
    def stderr(self):
        return self._text(1)

    def _text(self, index):
        descriptor = self._streams[index].fileno()
        return os.pread(descriptor, os.fstat(descriptor).st_size, 0).decode(errors="replace")

    def send_signal(self, number):
        self._child.send_signal(number)

    def kill(self):
        """Sends SIGKILL to the command and to everything that it started."""
        if not self.running:
            return
        for pid in [*descendants(self.pid), self.pid]:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self._child.wait()

    def wait(self, timeout=TIME_LIMIT):
        try:
            self._child.wait(timeout)
        except subprocess.TimeoutExpired:
            self.kill()
            pytest.fail(f"no end after {timeout} s: {shlex.join(self.command)}\n{self.stdout}{self.stderr}")
        return Result(self._child.returncode, self.stdout, self.stderr)
