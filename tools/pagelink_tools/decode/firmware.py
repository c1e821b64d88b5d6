"""What the frames of SPEC sections 20 and 21 say."""

from typing import Any

from pagelink_protocol import messages
from pagelink_protocol.firmware_messages import (
    Chunk,
    Firmware,
    FirmwareReport,
    ResetCause,
    Update,
    UpdateStatus,
)

_ASKED_FOR = {messages.SEND_REPORT: "FIRMWARE", messages.SEND_UPDATE: "UPDATE"}


class FirmwareExplainer:
    """A capture may lack a part of a report, or hold one twice."""

    def __init__(self) -> None:
        self._reports: dict[int, bytes] = {}

    def fields(self, message: messages.Message | messages.Refusal, node_id: int) -> dict[str, Any]:
        """More fields for the frame, or better ones. Or `Refused`."""
        match message:
            case messages.Ack(flags) if asked := [k for f, k in _ASKED_FOR.items() if flags & f]:
                return {"asks_for": asked}
            case Firmware(position, cause, part):
                report = self._report(node_id, position, part)
                return {"reset_cause": ResetCause(cause).name} | report
            case Update(status=status) if status in list(UpdateStatus):
                return {"status": UpdateStatus(status).name}
            case Chunk(_, rest, part):
                return {"rest_s": rest**2, "image_bytes": len(part)}
        return {}

    def _report(self, node_id: int, position: int, part: bytes) -> dict[str, Any]:
        earlier = self._reports.get(node_id, b"")
        if position > len(earlier):
            return {}
        whole = self._reports[node_id] = earlier[:position] + part
        if len(whole) < whole[0]:
            return {}
        version, board, facts = FirmwareReport.decode(whole)
        return {"version": str(version), "board": board} | (facts._asdict() if facts else {})
