"""Reads the knowledge graph of the MCP project's memory server: its entities and relations."""

from collections.abc import Iterator
from typing import Any

from memgrpc.client.values import build
from memgrpc.errors import quoted
from memgrpc.importers.files import File
from memgrpc.importers.reading import Found, Item, Reading, derived_id, member, metadata_json
from memgrpc.importers.samples import Sample, read_each
from memgrpc.text_files import cut
from memgrpc.v1.common_pb2 import Provenance
from memgrpc.v1.memory_pb2 import Memory
from memgrpc.v1.transfer_pb2 import Record

_SOURCE, _NAME_BYTES = "mcp-memory", 128
_LISTS = ("entities", "relations")  # of the whole graph, as the server's read_graph gives it


def recognises(sample: Sample) -> bool:
    if sample.has("name", "entityType", "observations") or sample.has("from", "to", "relationType"):
        return True
    return any(graph.keys() == set(_LISTS) for graph in sample.objects)


def read(file: File, reading: Reading) -> Iterator[Item]:
    def take(place: str, line: Any) -> Iterator[Item]:
        for part in [each for name in _LISTS for each in member(line, name, list)] or [line]:
            for memory in _memories(part, reading):
                yield Found(place, Record(memory=memory))

    return read_each(file, take)


def _memories(part: Any, reading: Reading) -> Iterator[Memory]:
    name, kind = member(part, "name", str), member(part, "entityType", str)
    start, relation, end = (member(part, key, str) for key in ("from", "relationType", "to"))
    if start and relation and end:
        details = {"from": start, "relation": relation, "to": end}
        content = f"{start} {relation.replace('_', ' ')} {end}"
        yield _memory(content, "relation", [start, end], details)
    elif name:
        observations = member(part, "observations", list)
        if not all(isinstance(each, str) for each in observations):
            raise ValueError(f"observations {quoted(observations)} is not a list of texts")
        if not observations:
            reading.notes["an entity with no observations made no memory"] += 1
        for observation in filter(str.strip, observations):
            yield _memory(f"{name}: {observation}", kind, [name], {"entity": name})
    elif part.keys() != set(_LISTS):
        raise ValueError(f"{quoted(part)} is neither an entity nor a relation")


def _memory(content: str, category: str, names: list[str], details: dict[str, str]) -> Memory:
    return build(
        Memory,
        id=derived_id(_SOURCE, content),
        content=content,
        category=cut(category, _NAME_BYTES),
        tags=list(dict.fromkeys(filter(None, (cut(name, _NAME_BYTES) for name in names)))),
        provenance=Provenance(source=_SOURCE),
        metadata_json=metadata_json(details),
    )
