"""The rules and limits for input. Every refusal names the field and the cause."""

import json
import math
from collections.abc import Sequence, Sized
from functools import cache
from typing import Any, NoReturn

from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.unknown_fields import UnknownFieldSet

from memgrpc.api import Method, Proto
from memgrpc.descriptors import is_repeated
from memgrpc.engine.scopes import DEFAULT_NAMESPACE, ScopeId
from memgrpc.errors import FailedPrecondition, invalid, quoted
from memgrpc.pacing import checkpoint
from memgrpc.settings import Settings
from memgrpc.times import micros
from memgrpc.v1.common_pb2 import Filter, MetadataCondition, Provenance, Scope
from memgrpc.v1.search_pb2 import SEARCH_MODE_KEYWORD, Query

_MAX_CONDITIONS = 64
_WIDEST_CHARACTER = 4  # bytes of UTF-8
_LONGEST_LIST = 65_536  # of any kind, even a vector; most lists have a lower limit of their own
_MOST_CHOICES = 1000  # in a list of an enum's values
# A day inside the years 1 to 9999, so that every time can be shown in every time zone.
_SECONDS = range(-62_135_596_800 + 86_400, 253_402_300_800 - 86_400)


class Checks:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._longest_list = max(_LONGEST_LIST, settings.max_batch, settings.max_tags)

    def within(self, field: str, amount: int, limit: str, unit: str) -> None:
        most = getattr(self.settings, limit)
        if amount > most:
            problem = f"has {amount:,} {unit}; the limit is {most:,} ({limit})"
            raise invalid(field, problem, reason="LIMIT_EXCEEDED")

    def lists(self, request: Proto, sent_bytes: int = 0) -> None:
        """Refuses a request with an overlong list anywhere in it, before anything walks that."""
        # Each item takes a byte. ByteSize serialises the request, so one that was sent is spared.
        if (sent_bytes or request.ByteSize()) > self._longest_list:
            _check_lists("", request, self._longest_list)

    def reply(self, method: Method, reply: Proto | bytes) -> None:
        """Refuses a read's reply that is too large. Pages and hits are cut to size instead."""
        if not method.cuts_reply:
            self.reply_size(len(reply) if isinstance(reply, bytes) else reply.ByteSize())

    def reply_size(self, size: int) -> None:
        # Any file can be read back, though UTF-8 may take three bytes for each of its own.
        most = max(self.settings.max_message_bytes, 4 * self.settings.max_file_bytes)
        if size > most:
            raise FailedPrecondition(
                f"the reply would have {size:,} bytes; the limit is {most:,} (max_message_bytes). "
                "Ask for less, with a filter or a lower limit",
                reason="LIMIT_EXCEEDED",
            )

    def text(self, field: str, value: str, limit: str, required: bool = False) -> None:
        self.within(field, len(value) if value.isascii() else len(value.encode()), limit, "bytes")
        if required and (not value or value.isspace()):
            raise invalid(field, "is required, and may not be blank")

    def name(self, field: str, value: str, required: bool = False) -> None:
        if value:
            self.text(field, value, "max_id_bytes")
        elif required:
            raise invalid(field, "is required")

    def names(self, field: str, values: Sequence[str], limit: str) -> None:
        self.within(field, len(values), limit, "items")
        for at, value in enumerate(values):
            self.name(f"{field}[{at}]", value, required=True)

    def batch(self, field: str, items: Sized) -> None:
        if not items:
            raise invalid(field, "is empty")
        self.within(field, len(items), "max_batch", "items")

    def count(self, field: str, value: int, default: int) -> int:
        """A number of results, where zero asks for the default."""
        if value < 0:
            raise invalid(field, f"may not be negative, but is {value}")
        self.within(field, value, "max_results", "results")
        return value or min(default, self.settings.max_results)

    def namespace(self, given: str) -> str:
        self.name("namespace", given)
        return given or DEFAULT_NAMESPACE

    def scope(self, scope: Scope, field: str = "scope") -> ScopeId:
        ids = ScopeId(
            scope.namespace or DEFAULT_NAMESPACE,
            scope.user_id or self.settings.default_user_id,
            scope.model_id or self.settings.default_model_id,
        )
        if "" not in ids and _WIDEST_CHARACTER * max(map(len, ids)) <= self.settings.max_id_bytes:
            return ids
        for name, value in zip(ids._fields, ids, strict=True):
            if not value:
                raise invalid(f"{field}.{name}", f"is required: the server has no default_{name}")
            self.name(f"{field}.{name}", value)
        return ids

    def json(self, field: str, text: str, limit: str) -> Any:
        """Parses JSON that every language can read back."""
        self.text(field, text, limit)
        try:
            value = json.loads(text, parse_constant=_refuse_constant, parse_float=_finite_float)
            if "\\u" in text:
                json.dumps(value, ensure_ascii=False).encode()
        except RecursionError:
            self.within(field, text.count("[") + text.count("{"), "max_json_depth", "levels")
            raise
        except UnicodeEncodeError:
            raise invalid(field, "holds half of a surrogate pair, which is not text") from None
        except ValueError as error:
            cause = str(error).partition("; use sys.")[0]  # advice on long integers, for no caller
            raise invalid(field, f"is not JSON that can be stored: {cause}") from None
        if text.count("[") + text.count("{") > self.settings.max_json_depth:
            self.within(field, _depth(value), "max_json_depth", "levels")
        return value

    def json_object(self, field: str, text: str) -> None:
        if text and not isinstance(self.json(field, text, "max_metadata_bytes"), dict):
            raise invalid(field, "must be a JSON object")

    def record(self, field: str, record: Proto) -> None:
        """The fields that every kind of record has."""
        self.name(f"{field}.id", record.id)
        self.json_object(f"{field}.metadata_json", record.metadata_json)
        if record.HasField("provenance"):
            self.provenance(f"{field}.provenance", record.provenance)
        check_time(f"{field}.event_time", record, "event_time")

    def provenance(self, field: str, provenance: Provenance) -> None:
        self.name(f"{field}.source", provenance.source)
        self.name(f"{field}.agent", provenance.agent)
        check_enum(f"{field}.trust", provenance, "trust")

    def filter(self, field: str, wanted: Filter) -> None:
        if len(UnknownFieldSet(wanted)):
            raise invalid(field, "has a field that this server does not know: upgrade the server")
        for spec, value in wanted.ListFields():
            path = f"{field}.{spec.name}"
            if spec.name == "metadata":
                check_range(f"{path}'s length", len(value), 0, _MAX_CONDITIONS)
                for at, condition in enumerate(value):
                    self._condition(f"{path}[{at}]", condition)
            elif spec.name == "min_importance":
                check_range(path, value, 1, 10)
            elif spec.message_type:
                check_time(path, wanted, spec.name)
            elif spec.enum_type:
                check_enum(path, wanted, spec.name)
            elif is_repeated(spec):
                self.within(path, len(value), "max_batch", "items")
                for at, item in enumerate(value):
                    self.text(f"{path}[{at}]", item, "max_query_bytes")
        both = wanted.HasField("start_time") and wanted.HasField("end_time")
        if both and micros(wanted.start_time) >= micros(wanted.end_time):
            raise invalid(f"{field}.end_time", "must be after start_time; it is itself left out")

    def deletion_filter(self, request: Proto) -> None:
        self.filter("filter", request.filter)
        if not request.all and not request.filter.ListFields():
            raise invalid("filter", "is empty; to delete everything in the scope, set all")

    def query(self, query: Query, may_be_blank: bool = False) -> None:
        """Looks only at the fields that are set, which in most queries are two or three."""
        given = {spec.name: value for spec, value in query.ListFields()}
        text = given.pop("text", "")
        needs_text = "vector" not in given or query.rerank or query.mode == SEARCH_MODE_KEYWORD
        self.text("query.text", text, "max_query_bytes", needs_text and not may_be_blank)
        for name, value in given.items():
            match name:
                case "fusion":
                    for spec, number in value.ListFields():
                        check_range(f"query.fusion.{spec.name}", number, 0, 1e6)
                case "mode" | "disabled_signals":
                    check_enum(f"query.{name}", query, name)
                case "filter":
                    self.filter("query.filter", value)
                case "history":
                    self.within("query.history", len(value), "max_batch", "items")
                    for at, turn in enumerate(value):
                        self.text(f"query.history[{at}]", turn, "max_content_bytes")
                case "reference_time":
                    check_time("query.reference_time", query, name)
                case "min_similarity":
                    check_range("query.min_similarity", value, -1, 1)
                case "disabled_signal_names":
                    self.names("query.disabled_signal_names", value, "max_batch")
                case "further_scopes":
                    self.within("query.further_scopes", len(value), "max_further_scopes", "items")

    def _condition(self, field: str, condition: MetadataCondition) -> None:
        self.text(f"{field}.key", condition.key, "max_metadata_bytes", required=True)
        test = condition.WhichOneof("test")
        if test is None:
            raise invalid(field, "needs one of equals_json, in_json, range and exists")
        if test == "range":
            bounds = [
                self.json(f"{field}.range.{spec.name}", text, "max_metadata_bytes")
                for spec, text in condition.range.ListFields()
            ]
            types = {type(bound) for bound in bounds}
            if not types or not (types <= {int, float} or types == {str}):
                raise invalid(f"{field}.range", "needs bounds that are all numbers or all strings")
        elif test != "exists":
            value = self.json(f"{field}.{test}", getattr(condition, test), "max_metadata_bytes")
            if test == "in_json":
                if not isinstance(value, list):
                    raise invalid(f"{field}.in_json", "must be a JSON array")
                self.within(f"{field}.in_json", len(value), "max_batch", "items")


def _check_length(field: str, items: Sized, most: int) -> None:
    if len(items) > most:
        problem = f"has {len(items):,} items; the limit is {most:,}"
        raise invalid(field, problem, reason="LIMIT_EXCEEDED")


@cache
def _lists_and_messages(kind: Descriptor) -> list[FieldDescriptor]:
    """Reading any other field would copy it, and it may be a whole file."""
    return [spec for spec in kind.fields if is_repeated(spec) or spec.message_type]


def _check_lists(prefix: str, message: Proto, most: int) -> None:
    for spec in _lists_and_messages(message.DESCRIPTOR):
        if not is_repeated(spec) and not message.HasField(spec.name):
            continue
        value = getattr(message, spec.name)
        if is_repeated(spec):
            _check_length(prefix + spec.name, value, most)
        if not spec.message_type or spec.message_type.GetOptions().map_entry:
            continue
        if is_repeated(spec):
            for at, item in enumerate(value):
                checkpoint()
                _check_lists(f"{prefix}{spec.name}[{at}].", item, most)
        else:
            _check_lists(f"{prefix}{spec.name}.", value, most)


def check_range(field: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        ends = (f"{end:,}" if isinstance(end, int) else f"{end:,.15g}" for end in (low, high))
        raise invalid(field, f"must be from {' to '.join(ends)}, not {value}")


def check_enum(field: str, message: Proto, name: str) -> None:
    spec, value = message.DESCRIPTOR.fields_by_name[name], getattr(message, name)
    if is_repeated(spec):
        _check_length(field, value, _MOST_CHOICES)
    for number in value if is_repeated(spec) else [value]:
        if number not in spec.enum_type.values_by_number:
            raise invalid(field, f"is {number}, which is no {spec.enum_type.name}")
        if is_repeated(spec) and not number:
            raise invalid(field, f"may not hold {spec.enum_type.values[0].name}")


def check_time(field: str, message: Proto, name: str) -> int | None:
    """Returns the time, if it is set."""
    if not message.HasField(name):
        return None
    stamp = getattr(message, name)
    if stamp.seconds not in _SECONDS or not 0 <= stamp.nanos < 1_000_000_000:
        raise invalid(field, "is not a time from 0001-01-02 to 9999-12-30")
    return micros(stamp)


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON number")


def _finite_float(text: str) -> float:
    if math.isinf(number := float(text)):
        raise ValueError(f"{quoted(text)} is too large a number")
    return number


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [item for item in level if isinstance(item, dict | list)]:
        depth += 1
        level = [x for item in level for x in (item.values() if isinstance(item, dict) else item)]
    return depth
