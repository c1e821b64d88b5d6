"""A real PostgreSQL and a real Mosquitto, on loopback."""

import itertools
import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
from pathlib import Path

import psycopg
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from support.processes import eventually, free_port


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Postgres:
    PASSWORD = "the-database-password"

    def __init__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="pagelink-postgres-"))
        self._programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=Path())
        self._numbers = itertools.count()
        self.port = free_port()

    def __enter__(self):
        (self._folder / "password").write_text(self.PASSWORD)
        if os.geteuid() == 0:
            shutil.chown(self._folder, "postgres")
        self._run(
            "initdb",
            "-D",
            "data",
            "-U",
            "test",
            "-A",
            "scram-sha-256",
            "--pwfile=password",
            "-N",
            "-E",
            "UTF8",
        )
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self._folder}"
        self._run("pg_ctl", "-D", "data", "-l", "log", "-w", "-o", options, "start")

    def stop(self):
        """As a crash would."""
        self._run("pg_ctl", "-D", "data", "-m", "immediate", "-w", "stop")

    def new_database(self):
        server = f"postgresql://test:{self.PASSWORD}@127.0.0.1:{self.port}"
        name = f"store{next(self._numbers)}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def _run(self, program, *arguments):
        subprocess.run(
            [self._programs / program, *arguments],
            cwd=self._folder,
            user="postgres" if os.geteuid() == 0 else None,
            stdout=subprocess.DEVNULL,
            check=True,
        )


class Mosquitto:
    """It keeps sessions and retained messages across a restart."""

    def __init__(self, settings="allow_anonymous true"):
        self._scratch = tempfile.TemporaryDirectory(prefix="pagelink-mosquitto-")
        self.port = free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self._config = Path(self._scratch.name) / "mosquitto.conf"
        self.configure(settings)
        self._listeners = []

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        for listener in self._listeners:
            listener.client.disconnect()
            listener.client.loop_stop()
        self._process.kill()
        self._process.wait()
        self._scratch.cleanup()

    def configure(self, settings):
        self._config.write_text(
            f"user root\npersistence true\npersistence_location {self._scratch.name}/\n"
            f"max_queued_messages 0\nlog_dest none\nlistener {self.port} 127.0.0.1\n{settings}\n"
        )

    def reload(self):
        self._process.send_signal(signal.SIGHUP)

    def restart_empty(self):
        self.stop()
        self.start_empty()

    def start_empty(self):
        (Path(self._scratch.name) / "mosquitto.db").unlink()
        self.start()

    def retained(self):
        """What a new subscriber is given."""
        found, done = {}, threading.Event()
        client = Client(CallbackAPIVersion.VERSION2)
        client.on_message = lambda _, __, m: (
            m.retain and found.update({m.topic: m.payload.decode()})
        )
        client.on_unsubscribe = lambda *_: done.set()
        client.connect("127.0.0.1", self.port)
        client.subscribe("#")
        client.unsubscribe("#")
        client.loop_start()
        assert done.wait(60)
        client.disconnect()
        client.loop_stop()
        return found

    def start(self):
        program = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
        self._process = subprocess.Popen([program, "-c", self._config])
        eventually(lambda: accepts(self.port))

    def stop(self):
        self._process.terminate()
        self._process.wait()

    def listen(self, topic="#", prepare=lambda client: None):
        self._listeners.append(Listener(self.port, topic, f"test{len(self._listeners)}", prepare))
        return self._listeners[-1]


class Listener:
    def __init__(self, port, topic, name, prepare):
        self.messages = []
        subscribed = threading.Event()
        self.client = Client(CallbackAPIVersion.VERSION2, name, clean_session=False)
        self.client.on_message = lambda _, __, m: self.messages.append(
            (m.topic, m.payload.decode())
        )
        self.client.on_subscribe = lambda *_: subscribed.set()
        self.client.reconnect_delay_set(1, 1)
        prepare(self.client)
        self.client.connect("127.0.0.1", port)
        self.client.subscribe(topic, 1)
        self.client.loop_start()
        assert subscribed.wait(30)

    def on(self, topic):
        return [payload for named, payload in list(self.messages) if named == topic]

    def json_on(self, topic):
        return [json.loads(payload) for payload in self.on(topic) if payload]

    def publish(self, topic, payload, retain=False):
        eventually(self.client.is_connected)
        self.client.publish(topic, payload, 1, retain).wait_for_publish(30)


def make_certificate(folder):
    """A self-signed one for 127.0.0.1, and its key."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    extra = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run([*command.split(), *extra], check=True, capture_output=True)
    return certificate, key
