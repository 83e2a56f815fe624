"""The served OpenAPI document is valid, and says what the server really takes and gives."""

import pytest
from jsonschema import Draft202012Validator
from openapi_spec_validator import validate

from memgrpc.api import METHODS
from tests.support import fill_with_every_kind, http

SCOPE = {"userId": "openapi", "modelId": "m"}


@pytest.fixture(scope="module")
def document(server):
    status, document = http(f"{server.http_url}/openapi.json")
    assert status == 200
    fill_with_every_kind(server.client, "openapi", "oboe")
    return document


def check(document, described, value):
    """More strictly than the document does, which leaves room for the fields of later releases."""
    schemas = document["components"]["schemas"]
    closed = {name: schema | {"additionalProperties": False} for name, schema in schemas.items()}
    schema = described["content"]["application/json"]["schema"]
    Draft202012Validator(schema | {"components": {"schemas": closed}}).validate(value)


def test_it_is_valid_and_has_every_method(document):
    validate(document)
    assert document["paths"].keys() == {method.path for method in METHODS.values()}


@pytest.mark.parametrize(
    ("method", "body"),
    [
        ("RecallService/Recall", {"scope": SCOPE, "query": {"text": "oboe", "limit": 50}}),
        ("TransferService/ExportRecords", {"userId": "openapi"}),
        ("WatchService/Watch", {"scope": SCOPE, "after": 0}),
        ("AdminService/GetHealth", {}),
    ],
)
def test_requests_and_replies_fit_it(server, document, method, body):
    operation = document["paths"][f"/memgrpc.v1.{method}"]["post"]
    check(document, operation["requestBody"], body)
    status, reply = http(f"{server.http_url}/memgrpc.v1.{method}", "POST", body)
    assert status == 200 and reply
    check(document, operation["responses"]["200"], reply)


def test_an_error_fits_it(server, document):
    status, error = http(f"{server.http_url}/memgrpc.v1.MemoryService/GetMemory", "POST", {})
    assert status == 400
    check(document, document["components"]["responses"]["Failure"], error)
