"""Writes and reads memgrpc's own export: a header, a line for each record, and a closing line."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

from google.protobuf import json_format

from memgrpc.api import Proto
from memgrpc.errors import quoted
from memgrpc.importers.files import File
from memgrpc.importers.reading import Found, Item, Problem, Reading
from memgrpc.importers.samples import Sample
from memgrpc.v1.transfer_pb2 import EmbedderIdentity, ExportRecordsResponse, Record

VERSION = 1
_MARK, _COUNT = "memgrpc_export", "record_count"


def write_export(pages: Iterable[ExportRecordsResponse], file: BinaryIO) -> int:
    """Returns how many records were written."""

    def write(value: Any) -> None:
        file.write(json.dumps(value, ensure_ascii=False).encode() + b"\n")

    count = 0
    for number, page in enumerate(pages):
        if number == 0:
            embedder = _plain(page.embedder) if page.HasField("embedder") else None
            write({_MARK: VERSION, "embedder": embedder})
        for record in page.records:
            write(_plain(record))
        count += len(page.records)
    write({_COUNT: count})
    return count


def _plain(message: Proto) -> dict[str, Any]:
    return json_format.MessageToDict(message, preserving_proto_field_name=True)


def recognises(sample: Sample) -> bool:
    return bool(re.search(rf'^\s*\{{.*(?<!\\)"{_MARK}"\s*:', sample.first_line))


def read_header(sample: Sample) -> EmbedderIdentity | None:
    try:
        header = json.loads(sample.first_line)
        version = header[_MARK]
    except (ValueError, RecursionError, KeyError, TypeError):
        raise ValueError("its first line is not the header of a memgrpc export") from None
    if type(version) is int and version > VERSION:
        raise ValueError(
            f"it is an export of version {version}, and this memgrpc reads up to {VERSION}: "
            "upgrade memgrpc"
        )
    if version != VERSION:
        raise ValueError(f"{quoted(version)} is not a version of the export format")
    given = header.get("embedder")
    return _message(given, EmbedderIdentity()) if given else None


def read(file: File, reading: Reading) -> Iterator[Item]:
    with file.text() as lines:
        yield from _records(lines)


def _records(lines: Iterable[str]) -> Iterator[Item]:
    numbered = ((f"line {n}", line) for n, line in enumerate(lines, 1) if line.strip())
    place, _ = next(numbered)
    for count, (place, line) in enumerate(numbered):
        try:
            value = json.loads(line)
            if isinstance(value, dict) and _COUNT in value:
                if value[_COUNT] != count:
                    said = quoted(value[_COUNT])
                    yield Problem(place, f"counts {said} records, but {count} come before it")
                break
            record = _message(value, Record())
            if not record.WhichOneof("value"):
                raise ValueError("holds no record")
            yield Found(place, record)
        except json.JSONDecodeError as error:
            cause = error.msg.removesuffix(" at")
            yield Problem(place, f"is not JSON: {cause} at column {error.colno}")
        except (ValueError, RecursionError) as error:
            yield Problem(place, str(error))
    else:
        yield Problem(place, "is the last, but not the closing line: the export was cut off")
    for place, _ in numbered:
        yield Problem(place, "comes after the closing line; import each export by itself")


def _message(value: Any, message: Proto) -> Proto:
    name = message.DESCRIPTOR.name
    if not isinstance(value, dict):
        raise ValueError(f"{quoted(value)} is not a {name}")
    try:
        return json_format.ParseDict(value, message)
    except (json_format.ParseError, TypeError, SystemError) as error:
        raise ValueError(f"is not a {name}: {str(error).splitlines()[0][:300]}") from None
