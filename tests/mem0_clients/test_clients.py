"""mem0's own clients, unmodified, against a real server. .ci/check-mem0 installs them."""

import os
import re
import subprocess
import uuid
from pathlib import Path

import pytest

from memgrpc.client.local import connect_local
from tests.support.server import Server

HERE = Path(__file__).parent
CLIENTS = HERE.parents[1] / ".venv-mem0"
PYTHON, NODE = [CLIENTS / "bin/python", "-"], ["node", "--input-type=module"]


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    data = tmp_path_factory.mktemp("mem0")
    with Server(data, http="127.0.0.1:0") as server, connect_local(data) as server.owner:
        yield server


@pytest.fixture
def run(served, tmp_path):
    """Runs code with the key of a project of its own, and returns what it prints."""

    def run(command, code, python_path=""):
        environment = os.environ | {
            "MEM0_API_KEY": served.owner.create_token("write", namespace=str(uuid.uuid4())).secret,
            "MEM0_TELEMETRY": "false",  # the npm client knows only this spelling
            "MEM0_DIR": str(tmp_path),
            "PYTHONPATH": str(python_path),
        }
        assert "http://127.0.0.1:8019" in code  # or the client would call mem0's own service
        code = code.replace("http://127.0.0.1:8019", served.http_url)
        done = subprocess.run(
            command, input=code, env=environment, cwd=CLIENTS, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_the_python_clients(run):
    assert run(PYTHON, (HERE / "latest.py").read_text()).split() == ["blocking", "async"]


@pytest.mark.parametrize("version", ["1.0.11", "0.1.118"])
def test_an_older_python_client(run, version):
    assert run(PYTHON, (HERE / "older.py").read_text(), CLIENTS / version).strip() == version


def test_the_npm_client(run):
    assert run(NODE, (HERE / "latest.mjs").read_text()).strip() == "npm"


@pytest.mark.parametrize(("language", "command"), [("py", PYTHON), ("js", NODE)], ids=["py", "js"])
def test_the_examples_print_what_they_say(run, language, command):
    page = (HERE.parents[1] / "docs/mem0.md").read_text()
    code = "".join(re.findall(rf"```{language}\n(.*?)```", page, re.S))
    said = re.findall(r"^(?:print|console\.log)\(.*\);? +(?:#|//) (.*)", code, re.M)
    assert said and run(command, code).splitlines() == said
