"""The methods of the API, read from the proto descriptors. Servers and clients share this table."""

import re
from dataclasses import dataclass
from typing import Any, TypeAlias

from google.protobuf import message_factory

from memgrpc.v1 import (
    access_pb2,
    admin_pb2,
    conversation_pb2,
    memory_pb2,
    profile_pb2,
    recall_pb2,
    tool_log_pb2,
    transfer_pb2,
    workspace_pb2,
)

# A protobuf message whose type is known only at run time, such as a record of any kind.
Proto: TypeAlias = Any

SERVICES = [
    service
    for module in (
        access_pb2,
        admin_pb2,
        conversation_pb2,
        memory_pb2,
        profile_pb2,
        recall_pb2,
        tool_log_pb2,
        transfer_pb2,
        workspace_pb2,
    )
    for service in module.DESCRIPTOR.services_by_name.values()
]


@dataclass(frozen=True)
class Method:
    service: str
    name: str
    request: type[Proto]
    response: type[Proto]

    @property
    def path(self) -> str:
        return f"/{self.service}/{self.name}"

    @property
    def python_name(self) -> str:
        return re.sub(r"(?<!^)(?=[A-Z])", "_", self.name).lower()


# Every method has a request type of its own, so a request says where it goes.
METHODS: dict[type[Proto], Method] = {
    request: Method(
        service.full_name, method.name, request, message_factory.GetMessageClass(method.output_type)
    )
    for service in SERVICES
    for method in service.methods
    for request in [message_factory.GetMessageClass(method.input_type)]
}


def enum_word(enum_name: str, value_name: str) -> str:
    """The Python client's word for a value: "user" for TrustLevel's TRUST_LEVEL_USER."""
    prefix_words = sum(letter.isupper() for letter in enum_name)
    return value_name.split("_", prefix_words)[-1].lower()
