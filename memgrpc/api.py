"""The methods of the API, read from the proto descriptors. Servers and clients share this table."""

import pkgutil
import re
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import Any, TypeAlias

from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from memgrpc import v1
from memgrpc.descriptors import is_repeated
from memgrpc.v1 import access_pb2

# A protobuf message whose type is known only at run time, such as a record of any kind.
Proto: TypeAlias = Any

SERVICES = [
    service
    for _, name, _ in pkgutil.iter_modules(v1.__path__)
    if name.endswith("_pb2")
    for service in import_module(f"memgrpc.v1.{name}").DESCRIPTOR.services_by_name.values()
]


@dataclass(frozen=True)
class Method:
    service: str
    name: str
    request: type[Proto]
    response: type[Proto]
    rule: access_pb2.MethodRule  # as its proto declares it
    streams: bool = False  # its replies, unless the request sets `once`

    @property
    def path(self) -> str:
        return f"/{self.service}/{self.name}"

    @property
    def python_name(self) -> str:
        return re.sub(r"(?<!^)(?=[A-Z])", "_", self.name).lower()

    def scopes_in(self, request: Proto) -> list[tuple[str, Proto]]:
        """Each message that names a namespace, with its path as the start of a field's name."""
        return [found for steps in self._scope_paths for found in _follow(request, steps)]

    def first_scope(self, request: Proto) -> Proto | None:
        if field := self._first_scope_field:
            return getattr(request, field)
        return next((scope for _, scope in self.scopes_in(request)), None)

    def reaches_shared(self, request: Proto) -> bool:
        """Whether it reaches what belongs to a whole namespace, such as a workspace."""
        return any(not hasattr(scope, "user_id") for _, scope in self.scopes_in(request)) or any(
            field.name == last
            for *steps, last in (path.split(".") for path in self.rule.shared)
            for _, holder in _follow(request, steps)
            for field, _ in holder.ListFields()
        )

    def waits(self, request: Proto) -> bool:
        return bool((field := self.rule.waits_if) and getattr(request, field))

    def only_validates(self, request: Proto) -> bool:
        return self._can_validate and request.validate_only

    @cached_property
    def scope_field(self) -> str:
        """The request's own field that holds its one scope or workspace, if it has such a field."""
        return next((path for path in self.rule.scopes if "." not in path), "")

    @cached_property
    def cuts_reply(self) -> bool:
        """Whether its reply holds hits or a page, which are cut to the size limit."""
        fields = self.response.DESCRIPTOR.fields_by_name
        return "hits" in fields or "next_page_token" in fields

    @cached_property
    def _can_validate(self) -> bool:
        return "validate_only" in self.request.DESCRIPTOR.fields_by_name

    @cached_property
    def _first_scope_field(self) -> str:
        """Empty unless the first path is one of the request's own fields, and no list."""
        spec = self.request.DESCRIPTOR.fields_by_name.get(next(iter(self.rule.scopes), ""))
        return "" if spec is None or is_repeated(spec) else str(spec.name)

    @cached_property
    def _scope_paths(self) -> list[list[str]]:
        return [list(filter(None, path.split("."))) for path in self.rule.scopes]


# Every method has a request type of its own, so a request says where it goes.
METHODS: dict[type[Proto], Method] = {
    request: Method(
        service.full_name,
        method.name,
        request,
        GetMessageClass(method.output_type),
        method.GetOptions().Extensions[access_pb2.rule],
        method.server_streaming,
    )
    for service in SERVICES
    for method in service.methods
    for request in [GetMessageClass(method.input_type)]
}


def _follow(message: Proto, steps: list[str], path: str = "") -> list[tuple[str, Proto]]:
    if not steps:
        return [(path, message)]
    name, value = steps[0], getattr(message, steps[0])
    if isinstance(value, Message):
        return _follow(value, steps[1:], f"{path}{name}.")
    return [
        found
        for at, item in enumerate(value)
        for found in _follow(item, steps[1:], f"{path}{name}[{at}].")
    ]


def enum_word(enum_name: str, value_name: str) -> str:
    """The Python client's word for a value: "user" for TrustLevel's TRUST_LEVEL_USER."""
    prefix_words = sum(letter.isupper() for letter in enum_name)
    return value_name.split("_", prefix_words)[-1].lower()
