"""One of the demo's nodes: a simulated board, and all that the demo does to it."""

import math
import random
from dataclasses import dataclass
from pathlib import Path

from pagelink_protocol.errors import Drop
from pagelink_protocol.frames import HEADER_LENGTH, FrameType
from pagelink_protocol.framing import encode_frame
from pagelink_protocol.identity import Identity, Mode
from pagelink_tools.build import Firmware
from pagelink_tools.demo.audit import Audit
from pagelink_tools.demo.exchanged_keys import ExchangedKeys
from pagelink_tools.demo.recording import Recording
from pagelink_tools.release import Release
from pagelink_tools.sim import Direction, Fate, Link, LinkFaults, SimulatedBoard, Transit
from pagelink_tools.sim.nodes import node_machine
from pagelink_tools.sim.radio.stations import Station
from pagelink_tools.sim.sensors import Sensors, listed_for

_READING_TYPES = (FrameType.READING, FrameType.BATCH, FrameType.ONE_WAY, FrameType.ONE_WAY_FIRST)
_TYPE_BITS = 0x1F
_SENSOR_PERIOD_S = 40
_LONGEST_CUT_DELAY_S = 1.0
_EEPROM_WRITE_S = 0.003
_EARLY_WRITES = 4


@dataclass(frozen=True)
class Attack:
    """A frame that the gateway must refuse, and the counter that must show that it did."""

    what: str
    reason: Drop


class DemoNode:
    def __init__(
        self,
        name: str,
        firmware: Firmware,
        identity: Identity,
        port: Path,
        recording: Recording,
        exchanged: ExchangedKeys,
        *,
        loss: float,
        speed: float,
        seed: int,
        station: Station | None = None,
        release: Release | None = None,
    ) -> None:
        self.name = name
        self.audit = Audit(
            identity,
            lambda key: recording.add_key(identity.node_id, key),
            lambda: exchanged.new_keys_of(identity.node_id),
        )
        self.attacks: list[Attack] = []
        self.frames_lost = 0
        self.cuts_planned = 0
        self._preset = firmware.board
        self.one_way = identity.mode is Mode.ONE_WAY
        app = Path(firmware.options["PAGELINK_APP"])
        self.has_led_switch = app.name == "sensor" and not self.one_way
        self._recording = recording
        self._random = random.Random(seed)
        self._phase = self._random.uniform(0, math.tau)
        self._readings_until_attack: int | None = None
        self.board: SimulatedBoard | Station
        if station is None:
            link = Link(LinkFaults(loss=loss), seed, self._tap)
            machine = node_machine(release or firmware, identity, seed=seed)
            self.board = SimulatedBoard(machine, port, link, speed=speed)
        else:
            self.board, station.tap = station, self._tap
        # On the air the audit sees the frames that never reach the bridge too.
        self._taps_air = station is not None and station.overhear(self._observe)
        with self.board.paused() as chip:
            self._has_inputs = chip.has_analogue_inputs
            Sensors(chip, firmware.board, listed_for(app, chip))
        self.move_sensor()

    def move_sensor(self) -> None:
        """Swings the voltage on A0 slowly about half the supply."""
        if self._has_inputs:
            swing = math.sin(self._phase + math.tau * self.board.time / _SENSOR_PERIOD_S)
            self.board.set_voltage(0, round(self._preset.supply_mv * (0.5 + 0.4 * swing)))

    def plan_attacks(self, after_readings: int) -> None:
        self._readings_until_attack = after_readings

    def plan_cuts(self, most: int) -> None:
        """Plans a power cut and, at times, another while the rebooted node stores its counter."""
        delay = self._random.uniform(0, _LONGEST_CUT_DELAY_S)
        self.board.cut_power(after=delay)
        self.cuts_planned += 1
        if most > 1 and self._preset.arch == "avr" and self._random.random() < 0.5:
            write = self._random.randint(1, _EARLY_WRITES)
            self.board.cut_power(after=self._random.uniform(0, _EEPROM_WRITE_S), at_write=write)
            self.cuts_planned += 1

    def _observe(self, frame: bytes) -> None:
        self._recording.add_frame(frame)
        self.audit.observe(frame)

    def _tap(self, transit: Transit) -> None:
        frame = transit.frame
        if frame is None:
            return
        if not (self._taps_air and transit.direction is Direction.UP):
            self._observe(frame)
        if transit.fate is Fate.LOST:
            self.frames_lost += 1
        elif frame[0] & _TYPE_BITS in _READING_TYPES and self._readings_until_attack:
            self._readings_until_attack -= 1
            if not self._readings_until_attack:
                self._attack(frame)

    def _attack(self, frame: bytes) -> None:
        """Follows a genuine frame with two copies. Both have a good CRC, as an attacker's would."""
        tampered = bytearray(frame)
        tampered[HEADER_LENGTH] ^= 1
        self.board.inject(encode_frame(bytes(tampered)) + encode_frame(frame))
        self.attacks = [
            Attack("tampered frame", Drop.WRONG_KEY if self.one_way else Drop.BAD_TAG),
            Attack("replayed frame", Drop.DUPLICATE if self.one_way else Drop.REPLAYED),
        ]
