"""The real Home Assistant that `scripts/setup test` installs, in a process of its own."""

import json
import subprocess
import time
from pathlib import Path

import pytest

from support.processes import ROOT, eventually

PYTHON = ROOT / ".venv/home-assistant/bin/python"
PROGRAM = Path(__file__).with_name("home_assistant_program.py")
_BROKER_GONE = (
    "WARNING:homeassistant.components.mqtt.client:"
    "Error returned from MQTT server: The connection was lost.\n"
)


class HomeAssistant:
    """It keeps its registries across a restart. On leaving, its log must be empty."""

    def __init__(self, broker, folder):
        self._expected_log = ""
        self._broker, self._folder, self._log_file = broker, folder, folder / "log"
        folder.mkdir()
        (folder / "configuration.yaml").touch()

    def __enter__(self):
        return self.start()

    def __exit__(self, failure, *_):
        try:
            if failure is None:
                self.stop()
        finally:
            self._process.kill()
            self._process.wait()

    def start(self):
        with self._log_file.open("a") as log:
            self._process = subprocess.Popen(
                [PYTHON, "-I", PROGRAM, self._folder, str(self._broker.port)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env={},
                text=True,
            )
        eventually(lambda: self.ask("connected"))
        return self

    def stop(self):
        assert self.ask("reached") == [["127.0.0.1", self._broker.port]]
        self._process.communicate(timeout=120)
        assert self._process.returncode == 0, self.log
        assert self.log == self._expected_log, f"Home Assistant logged:\n{self.log}"

    def notices_the_broker_gone(self):
        """It warns of that whatever else uses the broker, so that one line is allowed."""
        self._expected_log += _BROKER_GONE
        eventually(lambda: not self.ask("connected"))

    @property
    def log(self):
        return self._log_file.read_text()

    def ask(self, *request):
        print(json.dumps(request), file=self._process.stdin, flush=True)
        answer = self._process.stdout.readline()
        assert answer, self.log
        return json.loads(answer)

    def devices(self):
        return {device["name"]: device for device in self.ask("devices")}

    def entities(self):
        """By entity id: its state and attributes, and what the registry says of it."""
        return self.ask("entities")

    def states_of(self, entity_id):
        """Every state that it has had since Home Assistant started."""
        return [state for changed, state in self.ask("changes") if changed == entity_id]

    def call(self, entity_id, service, **fields):
        assert self.ask("call", entity_id, service, fields) is None

    def shows(self, states, *, only=False):
        """Waits for these states. With `only`, there must be no other entity."""
        deadline = time.monotonic() + 60
        while True:
            found = self.entities().items()
            shown = {name: each["state"] for name, each in found if only or name in states}
            if shown == states:
                return
            if time.monotonic() > deadline:
                wrong = {k: shown.get(k) for k in shown | states if shown.get(k) != states.get(k)}
                raise AssertionError(f"Home Assistant shows {wrong}, and logged:\n{self.log}")
            time.sleep(0.1)


@pytest.fixture
def assistant(broker, tmp_path):
    with HomeAssistant(broker, tmp_path / "home-assistant") as running:
        yield running
