"""Everything in public_surface.txt must still be offered. More may be, if it is optional.

A line is a name and its parts, with " | " between. Of arguments, `2:x` is the second by position,
`x=1` has that default, and `x!` is required. UPDATE_SURFACE=1 adds what is new to the file, but for
HTTP routes, which are added by hand.
"""

import asyncio
import dataclasses
import inspect
import os
import pkgutil
import re
import sys
import typing
from importlib import import_module
from pathlib import Path

import click
import mcp
import pytest

import memgrpc
import memgrpc.v1
from memgrpc.cli import cli
from memgrpc.errors import InvalidArgument, MemgrpcError, Unauthenticated
from memgrpc.settings import Settings, load_settings
from tests.support import fill_with_every_kind, http
from tests.support.server import Server

RECORD = Path(__file__).with_name("public_surface.txt")
ADAPTERS = {
    "ai_memory_core": ["AIMemorySystem", "DatabaseError"],
    "langgraph": ["MemgrpcStore"],
    "lightagent": ["LightAgentMemory"],
    "openai": ["with_memory"],
    "tools": ["log_calls"],
}
MCP_SETS = "memory,files,context,profile,conversations,reminders,tools"


def recorded():
    lines = (line.split(" | ") for line in RECORD.read_text().splitlines())
    return {name: parts for name, *parts in lines}


def check(section, offered):
    """`offered` gives the parts of each name."""
    offered = {f"{section} {name}": list(parts) for name, parts in offered}
    record, problems = recorded(), []
    promised = {name: parts for name, parts in record.items() if name.startswith(f"{section} ")}
    for name, parts in promised.items():
        if name not in offered:
            problems.append(f"{name} is gone")
            continue
        now = offered[name]
        problems += [f"{name} has lost {part}" for part in parts if not is_kept(part, now)]
        problems += [f"{name} now needs {p}" for p in now if p.endswith("!") and p not in parts]
    assert not problems, "\n".join(problems)
    if os.environ.get("UPDATE_SURFACE"):
        lines = (" | ".join([name, *parts]) for name, parts in sorted((record | offered).items()))
        RECORD.write_text("".join(f"{line}\n" for line in lines))
    else:
        assert promised


def is_kept(part, offered):
    """What was required may have gained a default."""
    return part in offered or (
        part.endswith("!") and any(now.startswith(f"{part[:-1]}=") for now in offered)
    )


def public(thing):
    return [name for name in dir(thing) if not name.startswith("_")]


def arguments(function):
    for place, given in enumerate(inspect.signature(function).parameters.values(), 1):
        if typing.get_origin(given.annotation) is typing.Unpack:
            (options,) = typing.get_args(given.annotation)
            yield from (f"{key}=None" for key in sorted(options.__optional_keys__))
            yield from (f"{key}!" for key in sorted(options.__required_keys__))
        elif given.kind in (given.VAR_POSITIONAL, given.VAR_KEYWORD):
            yield "*" if given.kind is given.VAR_POSITIONAL else "**"
        else:
            name = "" if given.kind is given.POSITIONAL_ONLY else given.name
            name = name if given.kind is given.KEYWORD_ONLY else f"{place}:{name}"
            yield name + ("!" if given.default is given.empty else f"={given.default!r}")


def members(label, instance, names):
    for name in names:
        member = getattr(instance, name)
        yield f"{label}.{name}", arguments(member) if callable(member) else []


def error_parts(error):
    bases = [f"is {base.__name__}" for base in error.__mro__[1:-2]]
    return [f"code={error.code}", f"reason={error.reason}", *bases]


def test_python_names(server):
    def clients(client, scope):
        for instance in (client, scope):
            label = f"memgrpc.{type(instance).__name__}"
            managing = re.compile("__a?(enter|exit)__")
            yield label, filter(managing.fullmatch, dir(instance))
            yield from members(label, instance, public(instance))

    async def async_clients():
        async with memgrpc.connect_async(server.address) as client:
            return list(clients(client, client.scope("ana", "m")))

    def offered():
        yield (
            "memgrpc",
            [name for name in ["__version__", *memgrpc.__all__] if getattr(memgrpc, name)],
        )
        functions = [n for n in memgrpc.__all__ if inspect.isfunction(getattr(memgrpc, n))]
        yield from members("memgrpc", memgrpc, functions)
        yield from clients(server.client, server.client.scope("ana", "m"))
        yield from asyncio.run(async_clients())
        for name, error in inspect.getmembers(memgrpc.errors, inspect.isclass):
            if issubclass(error, MemgrpcError):
                yield f"memgrpc.errors.{name}", [*error_parts(error), *arguments(error)]

    check("python", offered())


def test_adapters():
    def offered():
        for module, names in ADAPTERS.items():
            for name in names:
                thing = getattr(import_module(f"memgrpc.integrations.{module}"), name)
                label = f"memgrpc.integrations.{module}.{name}"
                yield label, arguments(thing)
                # Not what it inherits from a framework, which changes with that framework.
                for method, value in inspect.getmembers(thing, inspect.isroutine):
                    is_ours = (getattr(value, "__module__", None) or "").startswith("memgrpc.")
                    if is_ours and not method.startswith("_"):
                        yield f"{label}.{method}", arguments(value)

    check("adapter", offered())


def test_attributes_of_results(offline):
    ana = fill_with_every_kind(offline, "ana", "oboe")
    ana.remember("Has a vector, which themes need", vector=[1.0, 0.0])
    offline.add_workspace(name="notes")
    results = {
        "Scope.remember": ana.remember("oboe"),
        "Scope.stats": ana.stats(),
        "Scope.tool_stats": ana.tool_stats(),
        "Scope.reflect": ana.reflect(),
        "Scope.user": ana.user(),
        "Scope.observe": ana.observe([{"role": "user", "content": "I live in Faro"}]),
        "Scope.buffer": ana.buffer(),
        "Scope.flush": ana.flush(),
        "Scope.context": ana.context("oboe"),
        "Scope.themes": ana.themes(),
        "Scope.search": ana.search("oboe"),
        "Client.health": offline.health(),
        "Client.create_token": offline.create_token("read"),
        "Client.push_files": offline.push_files("notes", {"a.md": "oboe"}),
        "Client.read_file": offline.read_file("notes", "a.md"),
        "Client.workspace_stats": offline.workspace_stats("notes"),
        "Client.import_records": offline.import_records([]),
        "Client.erase_user": offline.erase_user("nobody"),
        "Client.files[0]": next(offline.files("notes")),
        "Client.search_files[0]": offline.search_files("notes", "oboe")[0],
    }
    for name in ("search", "search_messages", "search_tool_calls", "search_events"):
        results[f"Scope.{name}[0]"] = getattr(ana, name)("oboe")[0]
    for kind in ("memory", "message", "tool_call", "entry", "event", "gist"):
        results[f"Scope.recall[0], {kind}"] = ana.recall("oboe", kinds=kind)[0]
    for name in (
        "memories",
        "messages",
        "conversations",
        "tool_calls",
        "blobs",
        "events",
        "profile",
    ):
        results[f"Scope.{name}[0]"] = next(iter(getattr(ana, name)()))
    for name in ("scopes", "tokens", "audit", "users", "usage", "workspaces"):
        results[f"Client.{name}[0]"] = next(iter(getattr(offline, name)()))

    def attributes(result):
        inherited = dir(list) if isinstance(result, list) else []
        return [n for n in public(result) if n not in inherited and hasattr(result, n)]

    check("result", ((name, attributes(result)) for name, result in results.items()))


def test_generated_modules():
    """buf guards the wire; this guards where Python finds each name."""

    def offered():
        for found in pkgutil.iter_modules(memgrpc.v1.__path__):
            module = import_module(f"memgrpc.v1.{found.name}")
            if found.name.endswith("_grpc"):
                yield module.__name__, [name for name in public(module) if "Service" in name]
            elif found.name.endswith("_pb2"):
                file = module.DESCRIPTOR
                for name, message in file.message_types_by_name.items():
                    yield f"{module.__name__}.{name}", message.fields_by_name
                for name, enum in file.enum_types_by_name.items():
                    yield f"{module.__name__}.{name}", enum.values_by_name
                for name, service in file.services_by_name.items():
                    yield f"{module.__name__}_grpc.{name}Stub", service.methods_by_name

    check("proto", offered())


def test_commands_and_flags():
    def parts(command):
        for place, given in enumerate(p for p in command.params if isinstance(p, click.Argument)):
            yield f"{place + 1}:" + ("!" if given.required else "=None")
        for given in command.params:
            if isinstance(given, click.Option) and not given.hidden:
                default = given.default if type(given.default) in (str, int, float) else None
                value = "" if given.is_flag else "!" if given.required else f"={default}"
                yield from (flag + value for flag in given.opts + given.secondary_opts)
            label = given.opts[-1] if isinstance(given, click.Option) else "argument"
            yield from (f"{label} {choice}" for choice in getattr(given.type, "choices", ()))

    def offered(name, command):
        yield name, parts(command)
        if isinstance(command, click.Group):
            context = click.Context(command)
            for word in command.list_commands(context):
                yield from offered(f"{name} {word}", command.get_command(context, word))

    check("command", offered("memgrpc", cli))


def test_settings_and_their_variables(monkeypatch):
    def value_of(name, text):
        """Or the refusal, which shows as well that the variable was read."""
        with monkeypatch.context() as patch:
            patch.setenv(f"MEMGRPC_{name.upper()}", text)
            try:
                return getattr(load_settings(), name)
            except InvalidArgument as error:
                return str(error)

    def offered():
        for name in (field.name for field in dataclasses.fields(Settings)):
            default = getattr(load_settings(), name)
            parts = [] if name == "data" else [f"default={default!r}"]  # that is each user's own
            yield name, parts + [f"MEMGRPC_{name.upper()}"] * (value_of(name, "x") != default)

    check("setting", offered())


def test_other_variables(monkeypatch, tmp_path):
    def refusal(name, value, action):
        with monkeypatch.context() as patch, pytest.raises(MemgrpcError) as refused:
            patch.setenv(name, value)
            action()
        return refused.value

    def health():
        with memgrpc.connect() as client:
            return client.health()

    missing, seen = str(tmp_path / "missing"), {}
    with Server(tmp_path / "data", embedder="none") as server:
        monkeypatch.setenv("MEMGRPC_ADDRESS", server.address)
        monkeypatch.setenv("MEMGRPC_TOKEN", server.client.create_token("admin").secret)
        seen["MEMGRPC_ADDRESS"] = health().embedder.state == "off"
        seen["MEMGRPC_TOKEN"] = isinstance(refusal("MEMGRPC_TOKEN", "x", health), Unauthenticated)
        for name in ("MEMGRPC_CA_FILE", "MEMGRPC_CERT_FILE", "MEMGRPC_KEY_FILE"):
            seen[name] = missing in str(refusal(name, missing, health))
    opening = refusal("MEMGRPC_CONFIG", missing, lambda: memgrpc.open(tmp_path / "data"))
    seen["MEMGRPC_CONFIG"] = missing in str(opening)
    check("variable", ((name, []) for name, is_read in seen.items() if is_read))


def test_http_routes_and_metrics(tmp_path):
    with Server(tmp_path, embedder="none", http="127.0.0.1:0") as server:

        def is_served(route):
            method, path = re.sub(r"{\w+}", "x", route).split()
            # No route takes a list, so nothing is done.
            status, _ = http(server.http_url + path, method, None if method == "GET" else [])
            return status not in (404, 405) and status < 500

        absent = ["GET /nothing", "GET /api/v1/nothing", "POST /memgrpc.v1.MemoryService/Nothing"]
        assert not any(map(is_served, absent))
        routes = [name.removeprefix("http ") for name in recorded() if name.startswith("http ")]
        check("http", ((route, []) for route in routes if is_served(route)))
        metrics = re.findall(r"# TYPE (memgrpc_\w+) (\w+)", http(f"{server.http_url}/metrics")[1])
        check("metric", ((name, [form]) for name, form in metrics if not name.endswith("_created")))


def test_mcp_tools(server, tmp_path):
    words = ["-m", "memgrpc", "mcp", "--address", server.address, "--workspace", str(tmp_path)]
    program = mcp.StdioServerParameters(
        command=sys.executable, args=[*words, "--tools", MCP_SETS], env=dict(os.environ)
    )

    async def tools():
        async with mcp.Client(program) as client:
            return (await client.list_tools()).tools

    def parts(tool):
        schema = tool.input_schema
        for name, given in schema["properties"].items():
            yield name + (
                "!" if name in schema.get("required", ()) else f"={given.get('default')!r}"
            )
        yield from (f"gives {name}" for name in (tool.output_schema or {}).get("properties", ()))

    check("mcp", ((tool.name, parts(tool)) for tool in asyncio.run(tools())))
