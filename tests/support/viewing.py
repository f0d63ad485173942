"""`harness view` in a process of its own, on a free port of 127.0.0.1."""

import http.client
import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from harness.features.view.catalogue import key_of


@dataclass
class Answered:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    @property
    def json(self):
        return json.loads(self.body)


class Viewer:
    """`with Viewer(space.root) as viewer:`. A browser opens `viewer.link(path)`."""

    def __init__(self, root, *options, port=0, **environment):
        command = [sys.executable, "-m", "harness", "view", "--port", str(port), *(options or ["--no-open"])]
        environment = os.environ | {"HARNESS_CACHE": str(Path(root, ".cache"))} | environment
        pipe = subprocess.PIPE
        self.root = Path(root)
        self.process = subprocess.Popen(
            command, cwd=root, env=environment, stdout=pipe, stderr=pipe, text=True
        )
        self.address = self.process.stdout.readline().strip()
        assert self.address, self.process.communicate()[1]
        parts = urlsplit(self.address)
        self.port, self.token = parts.port, parts.query.removeprefix("token=")
        self.origin = f"http://{parts.netloc}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def kill(self):
        if self.process.returncode is None:
            self.process.kill()
            errors = self.process.communicate()[1]
            assert "Traceback" not in errors, errors

    def run_path(self, folder):
        return f"/runs/{key_of((self.root / folder).relative_to(self.root))}"

    def link(self, path="/"):
        path, sign, view = path.partition("#")
        return f"{self.origin}{path}{'&' if '?' in path else '?'}token={self.token}{sign}{view}"

    def ask(self, path, body=None, **headers):
        """With the cookie, unless `Cookie` is given. A dict is posted as JSON. The path goes as it is."""
        headers = {"Cookie": f"harness-{self.port}={self.token}"} | {
            name.replace("_", "-"): value for name, value in headers.items()
        }
        if isinstance(body, dict):
            body, headers = json.dumps(body), {"Content-Type": "application/json"} | headers
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            return Answered(response.status, response.headers, response.read())
        finally:
            connection.close()


def drawn(viewer, path):
    """A run's or a comparison's page, once its index is made."""
    while 'data-live="' in (answered := viewer.ask(path)).text:
        time.sleep(0.05)
    return answered
