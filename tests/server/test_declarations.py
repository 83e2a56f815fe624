from dataclasses import replace

import pytest

import memgrpc
from memgrpc.api import METHODS
from memgrpc.errors import FailedPrecondition
from memgrpc.v1.access_pb2 import MethodRule
from memgrpc.v1.memory_pb2 import CreateMemoryRequest


@pytest.mark.parametrize(
    "rule",
    [
        {},
        {"writes": True, "scopes": ["scope"]},
        {"access": 2, "scopes": ["scope"]},
        {"access": 2, "writes": True},
        {"access": 2, "writes": False, "scopes": ["scope"]},
    ],
)
def test_a_method_that_is_not_fully_declared_stops_the_server(tmp_path, monkeypatch, rule):
    method = replace(METHODS[CreateMemoryRequest], rule=MethodRule(**rule))
    monkeypatch.setitem(METHODS, CreateMemoryRequest, method)
    with pytest.raises(FailedPrecondition, match="CreateMemory needs"):
        memgrpc.open(tmp_path, embedder="none")


def paths_to_namespaces(message, path=()):
    """A record's own fields, such as a Workspace's namespace, say nothing of where it goes."""
    if "namespace" in message.fields_by_name:
        yield ".".join(path) or "."
    for field in message.fields:
        if field.message_type and not field.containing_oneof:
            yield from paths_to_namespaces(field.message_type, (*path, field.name))


@pytest.mark.parametrize("method", METHODS.values(), ids=lambda method: method.name)
def test_every_place_where_a_request_names_a_namespace_is_declared(method):
    assert sorted(paths_to_namespaces(method.request.DESCRIPTOR)) == sorted(method.rule.scopes)
