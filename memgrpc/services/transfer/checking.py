"""The rules for an imported record, which unlike an ordinary write sets its own output fields."""

from datetime import date

import numpy as np

from memgrpc.api import Proto
from memgrpc.descriptors import is_repeated
from memgrpc.engine import Checks, check_enum, check_range, check_time
from memgrpc.engine.kinds import KIND_NAMED, MEMORY
from memgrpc.errors import invalid, quoted
from memgrpc.services.profile.buffer import USAGE_FIELDS
from memgrpc.services.workspace.files import check_path
from memgrpc.store.vectors import Space, unpack
from memgrpc.v1.profile_pb2 import JOB_STATE_FAILED, JOB_STATE_SUCCEEDED

_MOST_VERSIONS = 1_000_000


def check_record(checks: Checks, name: str, value: Proto) -> None:
    """The value of a Record, other than a profile configuration."""
    if name == "file":
        check_path("file.file.path", value.file.path)
        checks.name("file.workspace", value.workspace, required=True)
        check_time("file.file.event_time", value.file, "event_time")
        checks.within("file.content", len(value.content), "max_file_bytes", "characters")
        return
    _check_fields(checks, name, value)
    fields, kind = value.DESCRIPTOR.fields_by_name, KIND_NAMED.get(name)
    if "create_time" in fields and not value.HasField("create_time"):
        if not (kind and kind.may_be_new):
            raise invalid(f"{name}.create_time", "is required")
    elif "id" in fields:
        checks.name(f"{name}.id", value.id, required=True)
        if "version" in fields:
            check_range(f"{name}.version", value.version, 1, _MOST_VERSIONS)
        if kind is MEMORY:
            check_range("memory.version_count", value.version_count, value.version, _MOST_VERSIONS)
    if kind:
        kind.check(checks, name, value)
        if kind.is_turn:
            checks.name(f"{name}.conversation_id", value.conversation_id, required=True)
    elif name == "job" and value.state not in (JOB_STATE_SUCCEEDED, JOB_STATE_FAILED):
        raise invalid("job.state", "must say that it has ended")
    elif name == "usage":
        day_of(value.date)
        for field in USAGE_FIELDS:
            check_range(f"usage.{field}", getattr(value, field), 0, 1e12)


def day_of(text: str) -> int:
    try:
        return (date.fromisoformat(text) - date(1970, 1, 1)).days
    except ValueError:
        raise invalid("usage.date", f"is {quoted(text)}, not a date") from None


def checked_vectors(space: Space, given: bytes) -> bytes:
    """In their stored form."""
    try:
        if np.isfinite(unpack(space, space.tag + given)["scale"]).all():
            return space.tag + given
    except ValueError:
        pass
    raise invalid("vectors", f"are not vectors of {space.dimension} dimensions")


def _check_fields(checks: Checks, field: str, message: Proto) -> None:
    """What holds for any field of any record: sizes, JSON, enums and times."""
    for spec, value in message.ListFields():
        path = f"{field}.{spec.name}"
        if spec.enum_type:
            check_enum(path, message, spec.name)
        elif spec.name.endswith("_time") or spec.name.startswith("valid_"):
            moment = check_time(path, message, spec.name) or 0
            if moment < 0 and spec.name in ("create_time", "update_time"):
                raise invalid(path, "is before 1970")
        elif spec.name.endswith("_json"):
            checks.json(path, value, "max_content_bytes")
        else:
            for item in value if is_repeated(spec) else [value]:
                if spec.message_type:
                    _check_fields(checks, path, item)
                elif isinstance(item, str):
                    checks.text(path, item, "max_content_bytes")
