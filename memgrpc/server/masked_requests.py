"""For the mask_secrets setting: masks a write's text before any service sees it.

A workspace's file is bytes, which may come from a folder. It is masked when it is decoded.
"""

import json
from collections.abc import Callable
from functools import cache

from google.protobuf.message import Message

from memgrpc.api import Proto
from memgrpc.engine import copy_of
from memgrpc.masking import MASK, mask, mask_json
from memgrpc.pacing import checkpoint
from memgrpc.v1.transfer_pb2 import Record

# Fields that name or select something, which masking would turn into another thing. Every other
# string is masked, so that a new field is safe until someone lists it here.
_NAMES = (
    *("id", "key", "etag", "etags", "keep", "supersedes", "merged_from", "scope", "namespace"),
    *("workspace", "workspaces", "folder", "path", "deleted_paths", "filter", "update_mask"),
    *("yaml", "profile_config"),
)


def masked(request: Proto) -> Proto:
    """A copy, since in this process the request is still the caller's own."""
    request = copy_of(request)
    _mask_in(request)
    return request


def _mask_in(message: Proto) -> bool:
    """Returns whether anything changed."""
    checkpoint()
    changed = False
    for field, value in message.ListFields():
        if not (change := _change_of(field)):
            continue
        if field.type == field.TYPE_MESSAGE:
            changed |= any([*map(_mask_in, [value] if isinstance(value, Message) else value)])
        elif isinstance(value, str):
            if (new := change(value)) != value:
                setattr(message, field.name, new)
                changed = True
        elif (new := list(map(change, value))) != value:
            value[:], changed = new, True
    if changed and isinstance(message, Record):
        message.ClearField("vectors")  # they were made from the text as it was
    return changed


@cache
def _change_of(field: Proto) -> Callable[[Proto], Proto] | None:
    if field.name in _NAMES or field.name.endswith(("_id", "_ids")):
        return None
    if field.type == field.TYPE_MESSAGE:
        return _mask_in
    if field.type == field.TYPE_STRING:
        return _masked_json if field.name.endswith("_json") else _masked_text
    return None


def _masked_text(text: str) -> str:
    """Text that is all private leaves a mark, as a blank would have its whole batch refused."""
    new = mask(text)
    return new if new == text or new.strip() else MASK


def _masked_json(text: str) -> str:
    try:
        value = json.loads(text)
        new = mask_json(value)
    except (ValueError, RecursionError):
        return mask(text)  # and its service will say what is wrong with it
    if new == value and mask(text) == text:  # a repeated key hides a value from the parser
        return text
    return json.dumps(new, ensure_ascii=False).encode(errors="backslashreplace").decode()
