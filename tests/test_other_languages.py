"""The clients in examples/, and the shell commands of the docs, against a real server."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from memgrpc.client.local import connect_local
from tests.support import require
from tests.support.server import Server

ROOT = Path(__file__).parents[1]
BUF = re.search(r"BUF := (.*)", (ROOT / "Makefile").read_text())[1]
JARS = ["grpc-*", "guava", "protobuf", "netty-*", "perfmark-api", "jsr305", "geronimo-annotation*"]
EXPECTED = "found: Plays the oboe\nlogged: weather\nerror: NOT_FOUND memory_id\n"


def shell(command, folder, **variables):
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", command],
        cwd=folder,
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    data = tmp_path_factory.mktemp("guarded")
    with Server(data, http="127.0.0.1:0") as server, connect_local(data) as owner:
        secret = owner.create_token("write").secret
        server.variables = {"MEMGRPC_ADDRESS": server.address, "MEMGRPC_TOKEN": secret}
        yield server


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    for program in ["npx", "go", "javac", "protoc", "protoc-gen-go-grpc", "grpc_java_plugin"]:
        require(shutil.which(program), program)
    folder = tmp_path_factory.mktemp("languages")
    for name in ("proto", "examples"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("node_modules"))
    for name in ("buf.yaml", "buf.gen.yaml"):
        shutil.copy(ROOT / name, folder)
    shell(f"(cd examples/typescript && npm install --no-audit --no-fund) && {BUF} generate", folder)
    return folder / "examples"


def test_go(guarded, examples, tmp_path):
    # Debian's libraries are in a GOPATH, where a module is found by its folder.
    shutil.copytree(examples / "go", tmp_path / "src/memgrpc")
    paths = {"GO111MODULE": "off", "GOPATH": f"{tmp_path}:/usr/share/gocode"}
    assert shell("go run .", tmp_path / "src/memgrpc", **paths, **guarded.variables) == EXPECTED


def test_java(guarded, examples):
    jars = ":".join(
        str(jar) for name in JARS for jar in Path("/usr/share/java").glob(f"{name}.jar")
    )
    command = "javac -nowarn -d classes -sourcepath gen Example.java && java Example"
    assert (
        shell(command, examples / "java", CLASSPATH=f"classes:{jars}", **guarded.variables)
        == EXPECTED
    )


def test_typescript_over_grpc_and_over_connect(guarded, examples):
    command = "npm run -s check && npm start -s && MEMGRPC_ADDRESS=$URL npm start -s"
    printed = shell(command, examples / "typescript", URL=guarded.http_url, **guarded.variables)
    assert printed == 2 * EXPECTED


@pytest.mark.parametrize("program", ["curl", "grpcurl"])
def test_the_commands_in_the_docs(guarded, program, tmp_path):
    require(shutil.which(program), program)
    page = (ROOT / "docs/languages.md").read_text()
    (block,) = re.findall(rf"```sh\n({program} .*?)```", page, re.S)
    block = block.replace("127.0.0.1:50051", guarded.address)
    printed = shell(
        block.replace("http://127.0.0.1:8019", guarded.http_url), tmp_path, **guarded.variables
    )
    reply = json.loads(printed[re.search(r'\{\s*"hits"', printed).start() :])
    assert reply["hits"][0]["memory"]["content"] == "Plays the oboe"
