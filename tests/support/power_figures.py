"""The counts in the presets' `power`. To print them afresh, from the repository's root:

PYTHONPATH=tests .venv/bin/python -m support.power_figures
"""

from pagelink_tools import boards
from pagelink_tools.build import build_firmware
from pagelink_tools.provision.identity import personalise
from pagelink_tools.sim.renode.machine import RenodeMachine
from support.board_figures import spent
from support.scripted_gateway import ScriptedGateway, Wire, identity_for


def stepped_wire(firmware, identity=None, gateway=ScriptedGateway):
    """In simavr or Renode, whose time is simulated."""
    board = firmware.board
    if board.arch == "avr":
        return Wire.to_node(firmware)
    identity = identity or identity_for()
    return Wire(RenodeMachine(board, personalise(firmware, identity)), gateway(identity))


def skip(wire, seconds, each_stride=lambda: None):
    """Runs through a time in which the node sends nothing. Renode takes it in long strides."""
    if is_renode := isinstance(wire.machine, RenodeMachine):
        wire.machine.monitor('emulation SetGlobalQuantum "0.1"')
    for _ in range(seconds):
        assert wire.step(1) == b""
        each_stride()
    if is_renode:
        wire.machine.monitor('emulation SetGlobalQuantum "0.001"')


def counts_of(wire):
    """Of the `sleeper` example: for its second reading, and for each second besides."""
    machine = wire.machine
    wire.next_readings(1)
    wire.run(1)
    before = spent(machine)
    skip(wire, 56)
    per_second = (spent(machine) - before) / 56
    began, before = machine.time, spent(machine)
    wire.run_until(lambda: len(wire.gateway.readings) == 2, step_s=0.01)
    wire.run(0.1)
    per_reading = spent(machine) - before - per_second * (machine.time - began)
    return int(round(per_reading, -2)), round(per_second)


def sleeper_counts(name, profile):
    with stepped_wire(build_firmware(name, "sleeper", profile=profile)) as wire:
        return counts_of(wire)


if __name__ == "__main__":
    for name in boards.names():
        for profile in boards.load(name).power["counts_per_reading"]:
            print(name, profile, *sleeper_counts(name, profile), flush=True)
