"""The chips in one Renode, which share its clock."""

from base64 import b64decode
from collections import defaultdict

from pagelink_tools.sim.alarms import Alarms
from pagelink_tools.sim.renode.process import Renode


class Emulation:
    """It ends when its last chip is removed. Like a machine, it is not thread-safe."""

    def __init__(self, seed: int = 0, quantum_us: int = 1000) -> None:
        self._quantum_us = quantum_us
        self._renode = Renode.acquire()
        self._chips: set[str] = set()
        self._chips_made = 0
        self._output: defaultdict[tuple[str, str], list[bytes]] = defaultdict(list)
        self.microseconds = 0
        self.alarms = Alarms()
        self.ask("clear", seed % 2**31, quantum_us)

    def ask(self, *words: object) -> str:
        return self._renode.ask(*words)

    def add(self, platform: str) -> str:
        """Adds a chip with erased flash, and returns its name."""
        name = f"chip{self._chips_made}"
        self._chips_made += 1
        self._chips.add(name)
        self.ask("add", name, platform)
        return name

    def remove(self, name: str) -> None:
        if self._chips == {name}:
            self._renode.release()
        self._chips.discard(name)

    def rounded_us(self, seconds: float) -> int:
        """The chips, and the host, meet only at whole quanta."""
        return self._quantum_us * round(seconds * 1e6 / self._quantum_us)

    def run(self, seconds: float) -> None:
        end = self.microseconds + max(self._quantum_us, self.rounded_us(seconds))
        while self.microseconds < end:
            self.alarms.ring(self.microseconds)
            self._run(min(end, self.alarms.next or end) - self.microseconds)

    def _run(self, microseconds: int) -> None:
        words = self.ask("run", microseconds).split()
        self.microseconds += microseconds
        for name, part, data in zip(words[::3], words[1::3], words[2::3], strict=True):
            self._output[name, part].append(b64decode(data))

    def take(self, name: str, part: str) -> list[bytes]:
        """What that chip's `uart` or `radio` has sent since the last call."""
        return self._output.pop((name, part), [])
