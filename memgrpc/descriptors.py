"""What differs between the releases of protobuf that memgrpc runs on."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

from google.protobuf.descriptor import FieldDescriptor


def _has_repeated_label(field: Any) -> bool:
    return bool(field.label == FieldDescriptor.LABEL_REPEATED)


# 5.29 has only `label`, and 7 has only `is_repeated`.
is_repeated: Callable[[Any], bool] = (
    attrgetter("is_repeated") if hasattr(FieldDescriptor, "is_repeated") else _has_repeated_label
)
