"""Taking a text from a stored record gives what parsing the record does."""

import random

import pytest
from google.protobuf.message import DecodeError

from memgrpc.descriptors import is_repeated
from memgrpc.engine.kinds import KINDS
from memgrpc.search.keywords import searched_text
from memgrpc.store._fields import texts_of
from memgrpc.v1.memory_pb2 import Memory

CONTENT = Memory.DESCRIPTOR.fields_by_name["content"].number
# Fields that a later release might add: eight bytes, four bytes, and the largest varint.
UNKNOWN = [b"\xa1\x06" + bytes(8), b"\xa5\x06" + bytes(4), b"\xa0\x06" + b"\xff" * 9 + b"\1"]


def record_from(rng):
    def text():
        return "".join(rng.choices("a é中🎉\0", k=rng.choice([0, 1, 127, 128, 300])))

    def part():
        memory = Memory(id=text(), content=text(), tags=[text()], importance=rng.randint(-1, 10))
        memory.event_time.seconds = rng.getrandbits(34)
        return memory.SerializeToString()

    return b"".join(rng.choice([part(), part(), *UNKNOWN]) for _ in range(rng.randint(0, 4)))


def test_texts_equal_those_of_parsed_records():
    rng = random.Random(0)
    records = [record_from(rng) for _ in range(200)]
    assert texts_of(records, CONTENT) == [Memory.FromString(each).content for each in records]


def test_a_record_that_is_cut_anywhere_is_refused_when_protobuf_refuses_it():
    whole = Memory(id="m", content="é" * 70, importance=-1).SerializeToString() + b"".join(UNKNOWN)
    for record in [*(whole[:size] for size in range(len(whole))), b"\x0f", b"\x08" + b"\xff" * 11]:
        try:
            expected = Memory.FromString(record).content
        except DecodeError:
            with pytest.raises(DecodeError):
                texts_of([record], CONTENT)
        else:
            assert texts_of([record], CONTENT) == [expected]


def test_a_missing_record_is_refused():
    with pytest.raises(TypeError, match="NoneType"):
        texts_of([None], CONTENT)


@pytest.mark.parametrize("kind", [k for k in KINDS if k.searched_fields], ids=lambda k: k.name)
def test_a_kinds_searched_fields_are_all_that_is_searched(kind):
    texts = [f for f in kind.message.DESCRIPTOR.fields if f.type == f.TYPE_STRING]
    record = kind.message(**{f.name: [f.name] if is_repeated(f) else f.name for f in texts})
    assert tuple(searched_text(kind, record).split()) == kind.searched_fields
    assert kind.text_in(record.SerializeToString()) == kind.text(record)
