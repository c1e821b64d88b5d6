"""Running pagelink's commands as a user does."""

import asyncio
import json
import os
import re
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from click.testing import CliRunner

from pagelink_tools.cli import main

ROOT = Path(__file__).parents[2]
PAGELINK = [sys.executable, "-m", "pagelink_tools"]
TOKEN = "a-token-for-the-tests"


def eventually(condition, within_s=60):
    """The limit only keeps a failure from hanging; nothing here measures speed."""
    deadline = time.monotonic() + within_s
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still not so after {within_s} s"
        time.sleep(0.03)
    return result


def free_port():
    """Below the range that the kernel hands out, so it stays free while a server restarts."""
    for _ in range(100):
        port = 20_000 + int.from_bytes(os.urandom(2)) % 12_000
        with socket.socket() as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
            try:
                tcp.bind(("127.0.0.1", port))
                udp.bind(("127.0.0.1", port))
            except OSError:
                continue
        return port
    raise AssertionError("no free port")


def store_options(location):
    given = {"--data-dir": location.data_dir, "--db": location.db, "--key-file": location.key_file}
    return [word for option in given.items() if option[1] for word in option]


def pagelink(*arguments, at=None, status=0, stdin=None, errors=False):
    """Runs a command in this process. Returns its output, with `errors` also after a success."""
    words = [str(word) for word in (*arguments, *(store_options(at) if at else ()))]
    with ExitStack() as stack:
        invoke = partial(CliRunner().invoke, main, words, input=stdin, catch_exceptions=False)
        # Playwright keeps an event loop running on this thread, and a command needs its own.
        if asyncio._get_running_loop():
            result = stack.enter_context(ThreadPoolExecutor(1)).submit(invoke).result()
        else:
            result = invoke()
    assert result.exit_code == status, result.output
    return result.output if status or errors else result.stdout


def pagelink_process(*arguments, status=0, **options):
    done = subprocess.run(
        [*PAGELINK, *map(str, arguments)], capture_output=True, text=True, **options
    )
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done.stdout + done.stderr


def stored(location, *arguments):
    lines = pagelink("readings", "--format", "jsonl", *arguments, at=location).splitlines()
    return [json.loads(line) for line in lines]


def status(location):
    return json.loads(pagelink("status", "--json", at=location))


@contextmanager
def background(*arguments, log):
    with log.open("w") as output:
        process = subprocess.Popen(
            [*PAGELINK, *map(str, arguments)],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            text=True,
        )
    try:
        yield process
        process.terminate()
        assert process.wait(30) == 0, log.read_text()
    except Exception as error:
        # A process that is failing closes its port before it says why.
        with suppress(subprocess.TimeoutExpired):
            process.wait(2)
        error.add_note(f"{arguments[0]} said: {log.read_text()[-4000:]}")
        raise
    finally:
        process.kill()
        process.communicate()


class GatewayRun:
    def __init__(self, location, arguments, log_file, environment=None, prefix=()):
        self._command = [
            *prefix,
            *PAGELINK,
            "gateway",
            *map(str, (*store_options(location), *arguments)),
        ]
        self._environment = os.environ | {"PAGELINK_TOKEN": TOKEN} | (environment or {})
        self._log_file = log_file
        self._log_file.touch()

    @property
    def log(self):
        return self._log_file.read_text()

    def start(self):
        starts = self.log.count("gateway ready")
        with self._log_file.open("a") as log:
            self.process = subprocess.Popen(
                self._command, stdout=log, stderr=log, env=self._environment
            )
        eventually(lambda: self.log.count("gateway ready") > starts or self.process.poll())
        assert self.process.poll() is None, self.log
        return self

    def address(self, scheme):
        return "127.0.0.1", int(re.findall(rf"{scheme}://127.0.0.1:(\d+)\n", self.log)[-1])

    @property
    def url(self):
        return re.findall(r"serving (\S+)", self.log)[-1]

    @property
    def memory_mb(self):
        text = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+)", text)[0]) / 1024

    def stop(self):
        self.process.terminate()
        assert self.process.wait(60) == 0, self.log

    def kill(self):
        self.process.kill()
        self.process.wait()
