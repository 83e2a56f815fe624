"""Prints the JSON API's OpenAPI document, from a descriptor set that has the protos' comments."""

import json
import sys
from collections.abc import Iterator
from typing import Any

from google.protobuf.descriptor_pb2 import FieldDescriptorProto
from reference import access, api_files, comments_in

from memgrpc.version import VERSION

Json = dict[str, Any]
_WIDE = {"type": ["string", "integer"], "format": "int64"}  # a reply has a string
_SCALARS: dict[str, Json] = {
    "TYPE_BOOL": {"type": "boolean"},
    "TYPE_BYTES": {"type": "string", "format": "byte"},
    "TYPE_DOUBLE": {"type": "number", "format": "double"},
    "TYPE_FLOAT": {"type": "number", "format": "float"},
    "TYPE_INT32": {"type": "integer", "format": "int32"},
    "TYPE_INT64": _WIDE,
    "TYPE_STRING": {"type": "string"},
    "TYPE_UINT32": {"type": "integer", "minimum": 0},
}
_WELL_KNOWN: dict[str, Json] = {
    ".google.protobuf.Timestamp": {"type": "string", "format": "date-time"},
    ".google.protobuf.FieldMask": {"type": "string", "format": "field-mask"},
}
_TEXT = {"type": "string"}
_DETAIL = {
    "type": "object",
    "description": "A google.rpc.ErrorInfo: in base64 in `value`, and as JSON in `debug`.",
    "properties": {"type": _TEXT, "value": _TEXT, "debug": {"type": "object"}},
}
_ERROR = {
    "type": "object",
    "description": "Why a call failed. The code is a gRPC status, in lower case.",
    "required": ["code", "message"],
    "properties": {"code": _TEXT, "message": _TEXT, "details": {"type": "array", "items": _DETAIL}},
}


def named(type_name: str) -> Json:
    if type_name.startswith(".google."):
        return _WELL_KNOWN[type_name]
    return {"$ref": f"#/components/schemas/{type_name.rpartition('.')[2]}"}


def content(type_name: str) -> Json:
    return {"content": {"application/json": {"schema": named(type_name)}}}


def field_schema(field: Any, message: Any) -> Json:
    for entry in message.nested_type:
        if field.type_name.endswith(f".{entry.name}"):
            return {"type": "object", "additionalProperties": field_schema(entry.field[1], entry)}
    plain = FieldDescriptorProto.Type.Name(field.type)
    one = named(field.type_name) if field.type_name else _SCALARS[plain]
    return {"type": "array", "items": one} if field.label == field.LABEL_REPEATED else one


def schemas(file: Any) -> Iterator[tuple[str, Json]]:
    comments = comments_in(file)
    for at, message in enumerate(file.message_type):
        fields = {
            field.json_name: field_schema(field, message) | {"description": comments[4, at, 2, n]}
            for n, field in enumerate(message.field)
        }
        yield message.name, {"type": "object", "description": comments[4, at], "properties": fields}
    for at, enum in enumerate(file.enum_type):
        names = [value.name for value in enum.value]
        meanings = [f"- `{name}`: {comments[5, at, 2, n]}" for n, name in enumerate(names)]
        description = "\n".join([comments[5, at], "", *meanings])
        yield enum.name, {"type": "string", "description": description, "enum": names}


def paths(file: Any) -> Iterator[tuple[str, Json]]:
    comments = comments_in(file)
    for at, service in enumerate(file.service):
        for n, method in enumerate(service.method):
            operation = {
                "operationId": method.name,
                "tags": [service.name],
                "description": f"{comments[6, at, 2, n]} Access: {access(method)}.",
                "requestBody": {"required": True} | content(method.input_type),
                "responses": {
                    "200": {"description": "The reply."} | content(method.output_type),
                    "default": {"$ref": "#/components/responses/Failure"},
                },
            }
            yield f"/{file.package}.{service.name}/{method.name}", {"post": operation}


def document(files: list[Any]) -> Json:
    types = dict(sorted(pair for file in files for pair in schemas(file)))
    return {
        "openapi": "3.1.0",
        "info": {"title": "memgrpc", "version": VERSION},
        "servers": [{"url": "."}],  # wherever this document is served, also behind a proxy
        "security": [{"token": []}, {}],  # a server with no tokens needs none
        "paths": dict(sorted(pair for file in files for pair in paths(file))),
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "responses": {"Failure": {"description": "The call failed."} | content("ConnectError")},
            "schemas": types | {"ConnectError": _ERROR},
        },
    }


if __name__ == "__main__":
    print(json.dumps(document(api_files(sys.argv[1])), indent=1))
