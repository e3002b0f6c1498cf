import json
import os
import shutil
import subprocess
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest


@pytest.fixture
def pairs_file(tmp_path):
    """Write a file of unscored pairs: `pairs_file("ana.txt", 20)`."""

    def write(name="ana.txt", count=5):
        lines = (f"Kiša broj {n}\tСнег број {n}\n" for n in range(1, count + 1))
        (tmp_path / name).write_text("".join(lines), encoding="utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def marks_in():
    """Read a file's marks without the code under test, a dot for each unscored pair."""

    def read(path):
        rows = [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()]
        return "".join(row[0] if len(row) == 3 else "." for row in rows)

    return read


@pytest.fixture(scope="session")
def program():
    """Find a program by one of its names, or skip the test. In CI a missing one is a failure."""

    def find(*names):
        if path := next(filter(None, map(shutil.which, names)), None):
            return path
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        return give_up(f"needs `{names[0]}` on PATH")

    return find


class Server:
    """A real `stsfinegrain annotate` process."""

    def __init__(self, path, *options, port=0):
        arguments = ["annotate", path, "--no-browser", "--port", port, *options]
        self.process = subprocess.Popen(
            [sys.executable, "-m", "stsfinegrain", *map(str, arguments)],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )
        self.url = self.process.stdout.readline().strip()
        assert self.url, self.process.communicate()[1]
        self.port, self.secret = urlsplit(self.url).port, urlsplit(self.url).fragment

    def call(self, method, route, body=None):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=30)
        try:
            headers = {"Content-Type": "application/json", "Authorization": f"Bearer {self.secret}"}
            connection.request(method, f"/api/v1/{route}", body and json.dumps(body), headers)
            response = connection.getresponse()
            return response.status, json.load(response)
        finally:
            connection.close()

    def kill(self):
        if self.process.poll() is None:
            self.process.kill()
            self.process.communicate()


@pytest.fixture
def serve():
    servers = []

    def start(*arguments, **keywords):
        servers.append(Server(*arguments, **keywords))
        return servers[-1]

    yield start
    for server in servers:
        server.kill()
