"""docs/tutorial.md, followed from its program down to the messages for Home Assistant."""

import json
import re
from contextlib import ExitStack

import pytest

from support.manual import code_in, left_running, localised, page_text, run_in_shell
from support.processes import eventually


@pytest.mark.parametrize("route", ["With a board", "With no board"])
def test_the_tutorial_leads_from_a_sensor_to_discovery_and_state(route, broker, tmp_path):
    port = tmp_path / "port"
    stand_ins = {
        "/dev/ttyACM0": port,
        "/tmp/shed": port,
        "mqtt://localhost": broker.url,
        "-h localhost": f"-h 127.0.0.1 -p {broker.port}",
    }
    page = localised(page_text("tutorial.md"), stand_ins)
    (tmp_path / "thermometer").mkdir()
    (program,) = code_in(page, "c")
    (tmp_path / "thermometer/thermometer.c").write_text(program)
    start_node, start_gateway = code_in(page.partition(f"### {route}")[2].split("\n##")[0], "sh")
    readings, switch_on, state, discovery, switch_off = code_in(page.partition("## 5.")[2], "sh")
    listener = broker.listen()

    def run(command):
        return run_in_shell(command, tmp_path)

    with ExitStack() as terminals:
        if route == "With a board":
            blank = f"pagelink sim --board uno --pty {port} --voltage A0=0.72"
            board = terminals.enter_context(left_running(blank, tmp_path, "is on"))
            run(start_node)
        else:
            board = terminals.enter_context(left_running(start_node, tmp_path, "is on"))
        terminals.enter_context(left_running(start_gateway, tmp_path, "gateway ready"))

        eventually(lambda: "temperature" in run(readings), within_s=300)
        assert "done" in run(switch_on)
        # One step of the ADC is half a degree.
        assert float(run(state)) == pytest.approx(22, abs=1)

        announced = json.loads(run(discovery))
        entities = {
            each.get("entity_category", each["platform"]): each
            for each in announced["components"].values()
        }
        sensor, switch = entities.pop("sensor"), entities.pop("switch")
        assert entities.pop("diagnostic")["state_topic"].endswith("/reset_cause")
        assert (announced["device"]["name"], entities) == ("shed", {})
        assert (sensor["device_class"], sensor["unit_of_measurement"]) == ("temperature", "°C")
        assert sensor["state_topic"] in state.split()
        assert switch["command_topic"] in switch_off.split()
        for each in announced["availability"]:
            eventually(lambda topic=each["topic"]: listener.on(topic)[-1:] == ["online"])

        eventually(lambda: listener.on(switch["state_topic"])[-1:] == ["on"])
        run(switch_off)
        eventually(lambda: listener.on(switch["state_topic"])[-1] == "off")

        print(re.search(r"type `(A0=0\.8)`", page)[1], file=board.stdin, flush=True)
        eventually(
            lambda: float(listener.on(sensor["state_topic"])[-1]) == pytest.approx(30, abs=1)
        )
