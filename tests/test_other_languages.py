"""The Java example, and the shell commands of the docs, against a real server."""

import json
import re
import shutil
from pathlib import Path

import pytest

from memgrpc.client.local import connect_local
from tests.support import require
from tests.support.clients import ROOT, shell
from tests.support.server import Server

BUF = re.search(r"BUF := (.*)", (ROOT / "Makefile").read_text())[1]
JARS = ["grpc-*", "guava", "protobuf", "netty-*", "perfmark-api", "jsr305", "geronimo-annotation*"]
EXPECTED = "found: Plays the oboe\nlogged: weather\nerror: NOT_FOUND memory_id\n"


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    data = tmp_path_factory.mktemp("guarded")
    with Server(data, http="127.0.0.1:0") as server, connect_local(data) as owner:
        secret = owner.create_token("write").secret
        server.variables = {"MEMGRPC_ADDRESS": server.address, "MEMGRPC_TOKEN": secret}
        yield server


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    for program in ["npx", "javac", "protoc", "grpc_java_plugin"]:
        require(shutil.which(program), program)
    folder = tmp_path_factory.mktemp("languages")
    for name in ("proto", "examples"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("buf.yaml", "buf.gen.yaml"):
        shutil.copy(ROOT / name, folder)
    shell(f"{BUF} generate", folder)
    return folder / "examples"


def test_java(guarded, examples):
    jars = ":".join(
        str(jar) for name in JARS for jar in Path("/usr/share/java").glob(f"{name}.jar")
    )
    command = "javac -nowarn -d classes -sourcepath gen Example.java && java Example"
    assert (
        shell(command, examples / "java", CLASSPATH=f"classes:{jars}", **guarded.variables)
        == EXPECTED
    )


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
