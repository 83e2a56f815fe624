"""A vector that is handed over as bytes must make the request that protobuf would have made."""

import array

import numpy as np
import pytest

from memgrpc.client.vectors import with_vector
from memgrpc.errors import InvalidArgument
from memgrpc.v1.conversation_pb2 import MessageWrite
from memgrpc.v1.memory_pb2 import MemoryWrite, UpdateMemoryRequest
from memgrpc.v1.search_pb2 import Query

FORMS = {
    "float32": lambda numbers: numbers.astype("<f4"),
    "big-endian": lambda numbers: numbers.astype(">f4"),
    "strided": lambda numbers: numbers.astype("<f4").repeat(2)[::2],
    "float64": lambda numbers: numbers,
    "int8": lambda numbers: (10 * numbers).astype(np.int8),
    "list": lambda numbers: numbers.tolist(),
    "tuple of numpy's floats": tuple,
    "array": lambda numbers: array.array("d", numbers),
    "iterator": lambda numbers: iter(numbers.tolist()),
    "not finite": lambda numbers: [*numbers.tolist(), float("inf"), float("nan")],
    "past float32": lambda numbers: [*numbers.tolist(), 1e300],
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_of_vector_is_sent_as_protobuf_would_send_it(form):
    for length in (1, 31, 32, 384, 4096):  # whose sizes take one, two and three bytes
        numbers = np.random.default_rng(length).normal(size=length)
        for message in (Query, MemoryWrite, MessageWrite, UpdateMemoryRequest):
            expected = message(vector=list(map(float, form(numbers))))
            sent = with_vector(message(), form(numbers))
            assert sent.SerializeToString() == expected.SerializeToString()


@pytest.mark.parametrize(
    ("vector", "problem"),
    [
        ([], "is empty"),
        (np.zeros(0, np.float32), "is empty"),
        (np.ones((2, 2), np.float32), "cannot be"),
        (np.ma.array([1, 2], np.float32, mask=[0, 1]), "cannot be"),
        ([1.0, "2"], "cannot be"),
        ("1, 2", "cannot be"),
        (3, "cannot be"),
    ],
)
def test_what_is_no_vector_is_refused(vector, problem):
    with pytest.raises(InvalidArgument, match=f"vector {problem}"):
        with_vector(Query(), vector)
