"""Home Assistant's core with its MQTT integration: home_assistant_program.py FOLDER BROKER_PORT

It runs on Home Assistant's own Python. It answers each line of JSON on its input with one on its
output, and stops at the end of its input. Its log, from warnings up, goes to standard error.

Its usual start would also bring up discovery, analytics and a web server, so only the core is set
up here. Anything else that reaches for the network or starts a program is refused, and logged.
"""

import asyncio
import json
import logging
import sys

from homeassistant import bootstrap, config_entries, core, loader
from homeassistant.components import mqtt
from homeassistant.core_config import async_process_ha_core_config
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import device_registry, entity_registry
from homeassistant.setup import async_setup_component

FOLDER, BROKER = sys.argv[1], ("127.0.0.1", int(sys.argv[2]))
# MQTT wants these only for uploading certificates. The web server looks for the outside network.
LEFT_OUT = {"http", "file_upload", "websocket_api"}
reached = set()


def keep_to_the_broker(event, arguments):
    match event:
        case "socket.connect" | "socket.bind" | "socket.sendto":
            target = arguments[1]
        case "socket.getaddrinfo":
            target = arguments[:2]
        case "socket.gethostbyname" | "socket.gethostbyaddr":
            target = arguments[0]
        case "subprocess.Popen":
            target = tuple(arguments[1])
        case _:
            return
    # Python asks uname for the processor's name, and paho lets the system choose its own port.
    if target in (("uname", "-p"), ("", 0)):
        return
    reached.add(target)
    if target != BROKER:
        logging.error("refused %s of %s", event, target)
        raise PermissionError(target)


class Requests:
    def __init__(self, hass):
        self._hass = hass
        self._changes = []
        hass.bus.async_listen("state_changed", self._note_change)

    @core.callback
    def _note_change(self, event):
        if state := event.data["new_state"]:
            self._changes.append((state.entity_id, state.state))

    async def changes(self):
        return self._changes

    async def reached(self):
        return list(reached)

    async def connected(self):
        return mqtt.is_connected(self._hass)

    async def devices(self):
        (entry,) = self._hass.config_entries.async_entries("mqtt")
        registry = device_registry.async_get(self._hass)
        return [
            {"id": each.id, "name": each.name, "model": each.model, "version": each.sw_version}
            for each in device_registry.async_entries_for_config_entry(registry, entry.entry_id)
        ]

    async def entities(self):
        found = {}
        for entity_id, entry in entity_registry.async_get(self._hass).entities.items():
            state = self._hass.states.get(entity_id)
            found[entity_id] = {
                "id": entry.id,
                "device": entry.device_id,
                "category": entry.entity_category,
                "state": state and state.state,
                **(state.attributes if state else {}),
            }
        return found

    async def call(self, entity_id, service, fields):
        """Returns why Home Assistant refused it, if it did."""
        domain, fields = entity_id.partition(".")[0], {"entity_id": entity_id, **fields}
        try:
            await self._hass.services.async_call(domain, service, fields, blocking=True)
        except HomeAssistantError as error:
            return repr(error)
        return None


async def add_mqtt(hass):
    entry = config_entries.ConfigEntry(
        domain="mqtt",
        title="broker",
        data={"broker": BROKER[0], "port": BROKER[1], "protocol": "5"},
        options={},
        source=config_entries.SOURCE_USER,
        version=mqtt.const.CONFIG_ENTRY_VERSION,
        minor_version=mqtt.const.CONFIG_ENTRY_MINOR_VERSION,
        unique_id=None,
        discovery_keys={},
        subentries_data=None,
    )
    await hass.config_entries.async_add(entry)


async def main():
    hass = core.HomeAssistant(FOLDER)
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    assert await bootstrap.async_load_base_functionality(hass)
    requests = Requests(hass)
    hass.config.components.update(LEFT_OUT)
    assert await async_setup_component(hass, "homeassistant", {})
    await async_process_ha_core_config(hass, {})
    if hass.config_entries.async_entries("mqtt"):
        assert await async_setup_component(hass, "mqtt", {})
    else:
        await add_mqtt(hass)
    await hass.async_start()
    while line := await asyncio.to_thread(sys.stdin.readline):
        name, *arguments = json.loads(line)
        print(json.dumps(await getattr(requests, name)(*arguments)), flush=True)
    await hass.async_stop()


logging.basicConfig(level=logging.WARNING)
sys.addaudithook(keep_to_the_broker)
asyncio.run(main())
