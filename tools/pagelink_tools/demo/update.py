"""The update of `demo --update`, as an operator sees it through the store."""

import time
from dataclasses import dataclass

from pagelink_gateway.errors import UserError
from pagelink_gateway.model import Command, CommandState, ImageFile, NodeUpdateState, Update
from pagelink_gateway.operator.interface import Operator
from pagelink_tools.demo.node import DemoNode
from pagelink_tools.demo.screen import Screen
from pagelink_tools.release import Release
from pagelink_tools.release.folders import IMAGE_FILES

_STALL_LIMIT_S = 300.0
_BETWEEN_COMMANDS_S = 3.0
_STEPS_SHOWN = 10


@dataclass(frozen=True)
class Releases:
    first: Release
    next: Release


class DemoUpdate:
    """Call `step` often. It starts the update once every node has reported the first release."""

    def __init__(
        self, releases: Releases, nodes: list[DemoNode], store: Operator, screen: Screen
    ) -> None:
        self.commands_done = 0
        self._releases, self._nodes, self._store, self._screen = releases, nodes, store, screen
        self._update: Update | None = None
        self._shown: dict[str, tuple[NodeUpdateState, int]] = {}
        self._moved_at = self._commanded_at = time.monotonic()
        self._command: Command | None = None

    @property
    def finished(self) -> bool:
        return self._update is not None and self._update.finished

    @property
    def failed(self) -> bool:
        parts = self._update.nodes if self._update else ()
        return self.finished and any(part.state is not NodeUpdateState.DONE for part in parts)

    async def step(self) -> None:
        if self.finished:
            return
        if self._update is not None:
            self._update = await self._store.show_update(self._update.id)
            self._show(self._update)
            await self._switch_led()
        elif not await self._not_running(self._releases.first):
            await self._start()
        if time.monotonic() - self._moved_at > _STALL_LIMIT_S:
            raise UserError(f"The update has stood still for {_STALL_LIMIT_S:.0f} seconds.")

    async def violations(self) -> list[str]:
        version = self._releases.next.version
        found = [
            f"{part.node}: Its update ended as {part.state}. {part.reason}".strip()
            for part in (self._update.nodes if self._update else ())
            if part.state is not NodeUpdateState.DONE
        ]
        behind = await self._not_running(self._releases.next)
        found += [f"{name}: It does not report version {version}." for name in behind]
        if self._nodes[0].has_led_switch and not self.commands_done:
            found.append("No command was carried out during the update.")
        return found

    async def _not_running(self, release: Release) -> list[str]:
        reported = {node.name: node.firmware for node in (await self._store.status()).nodes}
        return [
            node.name
            for node in self._nodes
            if not (firmware := reported[node.name]) or firmware.version != str(release.version)
        ]

    async def _start(self) -> None:
        release = self._releases.next
        named = zip(IMAGE_FILES, release.images, strict=True)
        files = [ImageFile(name, image.data) for name, image in named]
        names = [node.name for node in self._nodes]
        self._update = await self._store.start_update(names, files, release.manifest.schema)
        self._screen.update_started(self._releases.first.version, release.version)

    def _show(self, update: Update) -> None:
        for part in update.nodes:
            step = part.state, _STEPS_SHOWN * part.bytes_done // max(1, part.bytes_total)
            if self._shown.get(part.node) != step:
                self._shown[part.node], self._moved_at = step, time.monotonic()
                self._screen.update_progress(part)

    async def _switch_led(self) -> None:
        node = self._nodes[0]
        if self._command is not None:
            command = await self._store.command(self._command.id)
            if command.finished:
                self._command, self._commanded_at = None, time.monotonic()
                self.commands_done += command.state is CommandState.DONE
                self._screen.command(node.name, command)
        elif node.has_led_switch and time.monotonic() - self._commanded_at > _BETWEEN_COMMANDS_S:
            self._command = await self._store.send(node.name, {"led": self.commands_done % 2 == 0})
