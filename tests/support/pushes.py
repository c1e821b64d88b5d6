"""A client of the gateway's API and of its event stream."""

import http.client
import json
import time
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

from support.processes import TOKEN


@contextmanager
def _response(gateway, method, path, body=None, token=TOKEN):
    with closing(http.client.HTTPConnection(urlsplit(gateway.url).netloc, timeout=60)) as client:
        text = None if body is None else json.dumps(body)
        client.request(method, path, text, {"Authorization": f"Bearer {token}"})
        with client.getresponse() as response:
            yield response


def fetch_text(gateway, path):
    with _response(gateway, "GET", path) as response:
        assert response.status == 200
        return response.read().decode()


def call(gateway, path, body=None, method=None, status=200):
    method = method or ("GET" if body is None else "POST")
    with _response(gateway, method, f"/api/v1/{path}", body) as response:
        reply = json.loads(response.read())
        assert response.status == status, reply
        return reply


class Pushes:
    def __init__(self, response):
        self.response = response

    def next(self):
        """None at the end of the stream."""
        if not (line := self.response.readline()):
            return None
        assert line.startswith(b"data: ") and self.response.readline() == b"\n"
        return json.loads(line.removeprefix(b"data: "))

    def until(self, condition, within_s=60):
        deadline = time.monotonic() + within_s
        while not condition(push := self.next()):
            assert time.monotonic() < deadline, push
        return push

    def until_quiet(self):
        self.until(lambda push: push["nodes"] == [] and not push["updates"])


@contextmanager
def pushes(gateway, token=TOKEN):
    with _response(gateway, "GET", "/api/v1/events", token=token) as response:
        yield Pushes(response)
