"""The course of the demo."""

import asyncio
import random
import time
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from pagelink_gateway.errors import UserError
from pagelink_gateway.model import ReadingQuery, StatusQuery
from pagelink_gateway.operator.interface import Operator
from pagelink_protocol.identity import Identity
from pagelink_tools.build import Firmware
from pagelink_tools.demo.exchanged_keys import ExchangedKeys
from pagelink_tools.demo.node import Attack, DemoNode
from pagelink_tools.demo.recording import Recording
from pagelink_tools.demo.screen import Screen
from pagelink_tools.demo.update import DemoUpdate, Releases
from pagelink_tools.demo.update_cuts import UpdateCuts
from pagelink_tools.gateway_process import GatewayProcess
from pagelink_tools.provision.identity import key_for
from pagelink_tools.release import Release
from pagelink_tools.sim import LinkFaults
from pagelink_tools.sim.radio import radio_site
from pagelink_tools.sim.radio.stations import Station, stations_of

_FAST_SPEED = 50.0
_LORA_HASTE = 10
"""A duty cycle leaves the chips idle for nearly all of the time."""
_POLL_S = 0.05
_STALL_LIMIT_S = 120.0
_COUNTER_PATIENCE_S = 30.0
_READINGS_BEFORE_ATTACK = 3
_READINGS_PER_ENDLESS_CUT = 8


@dataclass(frozen=True)
class Plan:
    firmware: Firmware
    readings: int | None
    """None runs in real time, until it is stopped or has updated its nodes."""
    loss: float
    power_cuts: int
    nodes: int
    seed: int
    data_dir: Path
    port_dir: Path
    bridge: Firmware | None = None
    """If the nodes have radios."""
    releases: Releases | None = None
    """If the nodes are to be updated. `firmware` is then the first one's build for slot 0."""
    key_file: Path | None = None

    @property
    def is_endless(self) -> bool:
        return not (self.readings or self.releases)

    @property
    def first_release(self) -> Release | None:
        return self.releases.first if self.releases else None

    @property
    def speed(self) -> float:
        haste = _LORA_HASTE if self.firmware.radio == "sx127x" else 1
        return haste * (_FAST_SPEED if self.readings and not self.releases else 1.0)


def node_names(count: int) -> list[str]:
    return ["demo"] if count == 1 else [f"demo-{number}" for number in range(1, count + 1)]


class Demo:
    def __init__(
        self, plan: Plan, store: Operator, recording: Recording, screen: Screen, stop: asyncio.Event
    ) -> None:
        self._plan = plan
        self._store = store
        self._recording = recording
        self._screen = screen
        self._stop = stop
        self._random = random.Random(plan.seed)
        self._nodes: list[DemoNode] = []
        self._stored: dict[str, int] = {}
        self._position = 0
        self._earlier_drops: dict[str, int] = {}
        self._refused: list[Attack] = []
        self._cuts_shown = 0
        self._exchanged = ExchangedKeys(plan.port_dir / "gateway.keys")
        span = plan.readings or plan.power_cuts * _READINGS_PER_ENDLESS_CUT
        self._cut_points = sorted(self._random.randrange(span) for _ in range(plan.power_cuts))
        self._update: DemoUpdate | None = None
        self._update_cuts: list[UpdateCuts] = []
        self._shown_by_node = [0] * plan.nodes
        self._stored_before_the_end: dict[str, int] = {}

    async def run(self) -> list[str]:
        """Returns a sentence for each promise that the link broke."""
        async with AsyncExitStack() as stack:
            identities = {
                name: await self._store.add_key(name, key_for(self._plan.firmware))
                for name in node_names(self._plan.nodes)
            }
            stations = self._stations(list(identities.values()))
            for (name, identity), station in zip(identities.items(), stations, strict=True):
                self._nodes.append(self._make_node(name, identity, station))
                stack.callback(self._nodes[-1].board.close)
            if self._plan.releases:
                self._plan_update(self._plan.releases)
            newest = await self._store.readings(ReadingQuery(limit=1, newest=True))
            self._position = start = newest[0].position if newest else 0
            self._earlier_drops = await self._drops()

            baud = self._plan.firmware.baud
            ports = dict.fromkeys(node.board.port for node in self._nodes)
            links = [f"serial://{quote(str(port))}?baud={baud}" for port in ports]
            key_log = self._exchanged.path if self._plan.firmware.forward_secret else None
            settings = {"KEY_FILE": str(self._plan.key_file or "")}
            gateway = GatewayProcess(links, self._plan.data_dir, settings, key_log)
            stack.push_async_callback(gateway.stop)
            await gateway.start()
            self._screen.started(self._nodes, self._plan.data_dir, live=self._plan.is_endless)
            if not self._plan.readings and self._plan.speed > 1:
                self._screen.hastened(self._plan.speed)
            await self._follow(gateway)
            if not self._stop.is_set():
                await self._await_refusals()
            await gateway.stop()
            for node in self._nodes:
                node.audit.learn_exchanged_keys()
            await self._show_new_readings()
            await self._show_refusals()
            gateway.check_clean_exit()
            commands = self._update.commands_done if self._update else 0
            self._screen.summary(self._nodes, self._count, commands)
            return await self._violations(start)

    @property
    def _count(self) -> int:
        return sum(self._stored.values())

    def _stations(self, identities: list[Identity]) -> Sequence[Station | None]:
        plan = self._plan
        if plan.bridge is None:
            return [None] * plan.nodes
        return stations_of(
            radio_site(plan.first_release or plan.firmware, plan.bridge, identities, plan.seed),
            [identity.node_id for identity in identities],
            plan.port_dir / "bridge",
            LinkFaults(loss=plan.loss),
            speed=plan.speed,
            seed=plan.seed,
        )

    def _make_node(self, name: str, identity: Identity, station: Station | None) -> DemoNode:
        plan = self._plan
        self._stored[name] = 0
        return DemoNode(
            name,
            plan.firmware,
            identity,
            plan.port_dir / name,
            self._recording,
            self._exchanged,
            loss=plan.loss,
            speed=plan.speed,
            station=station,
            release=plan.first_release,
            seed=self._random.getrandbits(64),
        )

    def _plan_update(self, releases: Releases) -> None:
        self._update = DemoUpdate(releases, self._nodes, self._store, self._screen)
        victims = self._random.choices(self._nodes, k=self._plan.power_cuts)
        size = len(releases.next.images[1].data)
        for node in self._nodes:
            cuts = UpdateCuts(node.board, victims.count(node), size, self._random.getrandbits(64))
            node.audit.on_update = cuts.note
            self._update_cuts.append(cuts)

    async def _follow(self, gateway: GatewayProcess) -> None:
        before_attack = _READINGS_BEFORE_ATTACK
        self._nodes[0].plan_attacks(min(before_attack, self._plan.readings or before_attack))
        for node in self._nodes:
            node.board.start()
        progress_at = time.monotonic()
        while not (self._stop.is_set() or self._finished()):
            gateway.check_running()
            for node in self._nodes:
                node.board.check()
                node.move_sensor()
            if await self._show_new_readings():
                progress_at = time.monotonic()
            elif time.monotonic() - progress_at > _STALL_LIMIT_S:
                raise UserError(f"No reading has been stored for {_STALL_LIMIT_S:.0f} seconds.")
            if self._update:
                await self._follow_update(self._update)
            else:
                self._cut_power()
            await self._show_refusals()
            await asyncio.sleep(_POLL_S)
        for node in self._nodes:
            node.board.stop()

    def _finished(self) -> bool:
        if self._update and (self._update.failed or not self._update.finished):
            return self._update.failed
        before = self._stored_before_the_end
        return (
            not self._plan.is_endless
            and self._count >= (self._plan.readings or 0)
            and all(count > before.get(name, 0) for name, count in self._stored.items())
            and bool(self._nodes[0].attacks)
            and self._cuts_shown == self._plan.power_cuts
        )

    async def _show_new_readings(self) -> bool:
        before = self._count
        async for reading in self._store.all_readings(ReadingQuery(after_position=self._position)):
            self._position = reading.position
            if reading.node in self._stored:
                self._stored[reading.node] += 1
                self._screen.reading(reading)
        return self._count > before

    async def _follow_update(self, update: DemoUpdate) -> None:
        if not update.finished or self._cuts_shown < self._plan.power_cuts:
            self._stored_before_the_end = dict(self._stored)
        await update.step()
        for index, (node, cuts) in enumerate(zip(self._nodes, self._update_cuts, strict=True)):
            for phase in cuts.phases[self._shown_by_node[index] : node.board.power_cuts]:
                self._shown_by_node[index] += 1
                self._cuts_shown += 1
                detail = f"{node.name}, {phase}"
                self._screen.power_cut(self._cuts_shown, self._plan.power_cuts, detail)
            if update.finished:
                cuts.use_up()

    def _cut_power(self) -> None:
        done = sum(node.board.power_cuts for node in self._nodes)
        while self._cuts_shown < done:
            self._cuts_shown += 1
            self._screen.power_cut(self._cuts_shown, self._plan.power_cuts)
        idle = done == sum(node.cuts_planned for node in self._nodes)
        if idle and done < len(self._cut_points) and self._count >= self._cut_points[done]:
            self._random.choice(self._nodes).plan_cuts(most=len(self._cut_points) - done)

    async def _drops(self) -> dict[str, int]:
        return (await self._store.status(StatusQuery(self._nodes[0].name))).nodes[0].drops

    def _unrefused(self) -> Sequence[Attack]:
        return [attack for attack in self._nodes[0].attacks if attack not in self._refused]

    async def _show_refusals(self) -> None:
        for attack in self._unrefused():
            before = self._earlier_drops.get(attack.reason, 0)
            after = (await self._drops()).get(attack.reason, 0)
            if after > before:
                self._refused.append(attack)
                self._screen.refused(attack, before, after)

    async def _await_refusals(self) -> None:
        deadline = time.monotonic() + _COUNTER_PATIENCE_S
        while self._unrefused() and time.monotonic() < deadline:
            await asyncio.sleep(_POLL_S)
            await self._show_refusals()

    async def _violations(self, start: int) -> list[str]:
        unrefused = () if self._stop.is_set() else self._unrefused()
        found = [f"The gateway did not count the {attack.what}." for attack in unrefused]
        if self._update and not self._stop.is_set():
            found += await self._update.violations()
        if isinstance(board := self._nodes[0].board, Station):
            found += [f"A radio's driver broke a rule: {fault}." for fault in board.site.faults]
        for node in self._nodes:
            query = ReadingQuery(node=node.name, after_position=start)
            node.audit.compare([reading async for reading in self._store.all_readings(query)])
            found += [f"{node.name}: {violation}" for violation in node.audit.violations]
            if node.board.stats().crashes:
                found.append(f"{node.name}: The firmware crashed.")
        return found
