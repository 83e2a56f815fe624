"""The TypeScript and Go packages, installed as a user would. `.ci/check-clients` runs this.

Each package has tests in its own language. They find the servers in the variables of `servers`.
"""

import json
import re
import shutil
import socket
import socketserver
import threading
from contextlib import ExitStack, suppress

import pytest

from memgrpc.client.channel import _route
from memgrpc.client.local import connect_local
from memgrpc.run_folder import private_socket
from memgrpc.version import VERSION
from tests.support.clients import ROOT, go_project, shell, typescript_project
from tests.support.server import Server

CERTIFICATE = """openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 \
  -subj /CN=localhost -addext subjectAltName=DNS:localhost -keyout key.pem -out cert.pem"""


class LosingRelay(socketserver.ThreadingTCPServer):
    """Cuts the connection in place of the first reply that says lose-NAME, for each NAME."""

    daemon_threads = True

    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), None)
        self.target, self.lost = target, set()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def finish_request(self, client, _):
        with socket.create_connection(self.target.split(":")) as server, suppress(OSError):
            threading.Thread(target=self._pass_on, args=(client, server), daemon=True).start()
            while data := server.recv(1 << 16):
                if new := set(re.findall(rb"lose-(\w+)\.", data)) - self.lost:
                    self.lost |= new
                    return
                client.sendall(data)

    def _pass_on(self, client, server):
        with suppress(OSError):
            while data := client.recv(1 << 16):
                server.sendall(data)
            server.shutdown(socket.SHUT_RDWR)


def address_of(listener):
    return f"127.0.0.1:{listener.getsockname()[1]}"


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    """The relay, and the variables that the packages' tests read."""
    folder = tmp_path_factory.mktemp("servers")
    shell(CERTIFICATE, folder)
    cert, key = str(folder / "cert.pem"), str(folder / "key.pem")
    with ExitStack() as stack:
        usual = stack.enter_context(Server(folder / "usual"))
        tls = {"tls_cert": cert, "tls_key": key, "tls_client_ca": cert}
        strict = stack.enter_context(
            Server(folder / "strict", embedder="none", rate_limit=5, max_message_bytes=2**21, **tls)
        )
        owner = stack.enter_context(connect_local(folder / "usual"))
        strict_owner = stack.enter_context(connect_local(folder / "strict"))
        relay = stack.enter_context(LosingRelay(usual.address))
        stack.callback(relay.shutdown)
        silent = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        refusing = stack.enter_context(socket.socket())
        refusing.bind(("127.0.0.1", 0))
        variables = {
            "MEMGRPC_ADDRESS": usual.address,
            "MEMGRPC_TOKEN": owner.create_token("write").secret,
            "TEST_READ_TOKEN": owner.create_token("read").secret,
            "TEST_SOCKET": f"unix:{private_socket(folder / 'usual')}",
            "TEST_LOSING": address_of(relay.socket),
            "TEST_SILENT": address_of(silent),
            "TEST_REFUSING": address_of(refusing),
            "TEST_STRICT": strict.address.removeprefix("tls://").replace("127.0.0.1", "localhost"),
            "TEST_STRICT_TOKEN": strict_owner.create_token("write").secret,
            "TEST_CERT": cert,
            "TEST_KEY": key,
            "TEST_ROUTE": _route("", "ana")[1],
        }
        yield relay, variables, owner


@pytest.fixture(scope="module")
def typescript(tmp_path_factory):
    project = typescript_project(tmp_path_factory.mktemp("typescript"))
    # Before the tools are added, since it must work with nothing but what it depends on.
    shell("""node -e 'import("memgrpc/ai"); import("memgrpc").then(m => m.connect())'""", project)
    shell("npm install --no-audit --no-fund typescript@7 @types/node@20 ai@7 zod", project)
    shutil.copytree(ROOT / "clients/typescript/test", project / "test")
    return project


@pytest.fixture(scope="module")
def go(tmp_path_factory):
    project, variables = go_project(tmp_path_factory.mktemp("go"))
    (program, *rest) = blocks("go.md", "go")
    (project / "main.go").write_text(program.removesuffix("}\n") + "".join(rest) + "}\n")
    shell("go mod tidy", project, **variables)
    return project, variables


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)


def assert_prints_what_it_says(code, printed):
    said = re.findall(r"(?:console\.log|fmt\.Println)\(.*\);? +// (.*)", code)
    assert said and printed.splitlines() == said


def compiled(project, files):
    options = "--strict --skipLibCheck --module nodenext --target es2023 --types node"
    shell(f"npx tsc {options} {files}", project)


def test_the_go_stubs_are_current(tmp_path):
    shell(f"clients/generate {tmp_path}", ROOT)
    stale = "echo 'The Go stubs are out of date: run clients/generate'; exit 1"
    shell(f"diff -rq {tmp_path}/gen clients/go/gen || {{ {stale}; }}", ROOT)


def test_go(go, servers):
    (project, settings), (relay, variables, _) = go, servers
    assert shell("gofmt -l *.go", ROOT / "clients/go") == ""
    shell("go test -count=1 -vet=off memgrpc", project, **settings, **variables)
    assert {b"go", b"goStub"} <= relay.lost


def test_the_go_examples(go, servers):
    (project, settings), (_, variables, owner) = go, servers
    owner.erase_user("ana")
    printed = shell("go run .", project, **settings, **variables)
    assert_prints_what_it_says((project / "main.go").read_text(), printed)


def test_typescript(typescript, servers):
    relay, variables, _ = servers
    package = json.loads((typescript / "node_modules/memgrpc/package.json").read_text())
    assert package["version"] == VERSION
    compiled(typescript, "test/*.ts")
    shell("node --test --test-timeout=150000 test/*.test.js", typescript, **variables)
    assert {b"typescript", b"typescriptStub"} <= relay.lost


def test_the_typescript_examples(typescript, servers):
    _, variables, owner = servers
    owner.erase_user("ana")
    code = "".join(blocks("typescript.md", "ts"))
    model = 'import { scripted } from "./test/model.js";\nconst model = scripted("At 09:40.");\n'
    (typescript / "examples.ts").write_text(model + code)
    compiled(typescript, "examples.ts")
    assert_prints_what_it_says(code, shell("node examples.js", typescript, **variables))


def test_the_typescript_middleware_with_the_previous_ai_sdk(typescript, servers, tmp_path):
    project = tmp_path / "project"
    shutil.copytree(typescript, project, symlinks=True)
    shell("npm install --no-audit --no-fund --no-save ai@6", project)
    compiled(project, "test/ai.test.ts")
    shell("node --test test/ai.test.js", project, **servers[1])
