"""Prints the API reference, from a descriptor set that has the proto files' comments."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorSet

from memgrpc.v1.access_pb2 import AccessLevel, rule

HEAD = """# API reference

Package `memgrpc.v1`, generated from [the proto files](../proto/memgrpc/v1) by `make proto`.
Limits are the defaults of [settings](server.md#settings). JSON takes these names, and also their
lowerCamelCase forms, which replies use.
"""


def link(type_name: str) -> str:
    name = type_name.rpartition(".")[2]
    return f"[{name}](#{name.lower()})" if type_name.startswith(".memgrpc.") else name


def access(method: Any) -> str:
    level = AccessLevel.Name(method.options.Extensions[rule].access)
    return level.removeprefix("ACCESS_LEVEL_").lower()


def type_of(field: Any, message: Any) -> str:
    for entry in message.nested_type:
        if field.type_name.endswith(f".{entry.name}"):
            return f"map of {type_of(entry.field[0], entry)} to {type_of(entry.field[1], entry)}"
    plain = FieldDescriptorProto.Type.Name(field.type).removeprefix("TYPE_").lower()
    name = link(field.type_name) if field.type_name else plain
    if field.HasField("oneof_index"):
        group = message.oneof_decl[field.oneof_index].name
        return f"optional {name}" if field.proto3_optional else f"{name} (one of `{group}`)"
    return f"repeated {name}" if field.label == field.LABEL_REPEATED else name


def api_files(descriptor_set: str) -> list[Any]:
    files = FileDescriptorSet.FromString(Path(descriptor_set).read_bytes()).file
    return [file for file in files if file.package == "memgrpc.v1"]


def comments_in(file: Any) -> dict[tuple[int, ...], str]:
    """By path, whose numbers are those of the fields in descriptor.proto."""
    return {
        tuple(place.path): " ".join(place.leading_comments.split())
        for place in file.source_code_info.location
    }


def sections(file: Any) -> Iterator[tuple[bool, str, str]]:
    """Whether each is a service, its name and its text."""
    comments = {path: text.replace("*", r"\*") for path, text in comments_in(file).items()}

    def section(path: tuple[int, int], name: str, head: str, rows: list[str]) -> str:
        lines = [f"| {row} | {comments[*path, 2, at]} |" for at, row in enumerate(rows)]
        rule = "|---" * (head.count("|") + 2) + "|"
        table = ["", f"| {head} | Meaning |", rule, *lines] if rows else []
        return "\n".join([f"### {name}", "", comments[path], *table, ""])

    for at, service in enumerate(file.service):
        rows = [
            f"`{m.name}` | {access(m)} | {link(m.input_type)} | "
            f"{'stream of ' * m.server_streaming}{link(m.output_type)}"
            for m in service.method
        ]
        head = "Method | Access | Request | Reply"
        yield True, service.name, section((6, at), service.name, head, rows)
    for at, message in enumerate(file.message_type):
        rows = [f"`{field.name}` | {type_of(field, message)}" for field in message.field]
        yield False, message.name, section((4, at), message.name, "Field | Type", rows)
    for at, enum in enumerate(file.enum_type):
        rows = [f"`{value.name}`" for value in enum.value]
        yield False, enum.name, section((5, at), enum.name, "Value", rows)


if __name__ == "__main__":
    found = sorted(section for file in api_files(sys.argv[1]) for section in sections(file))
    services = [text for is_service, _, text in found if is_service]
    types = [text for is_service, _, text in found if not is_service]
    print("\n".join([HEAD, "## Services\n", *services, "## Types\n", *types]), end="")
