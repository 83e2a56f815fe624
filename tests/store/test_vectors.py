import numpy as np
import pytest

from memgrpc.store.vectors import (
    Space,
    layout_of,
    pack,
    pack_sentences,
    pack_whole,
    quantise,
    unpack,
    unpack_each,
    vector_in,
)
from memgrpc.v1.search_pb2 import Query


@pytest.mark.parametrize("dimension", [1, 3, 384, 1024])
def test_packed_vectors_are_the_rows_of_the_stored_layout(dimension):
    random, space = np.random.default_rng(dimension), Space(7, dimension)
    sizes = [1e-30, 1e-3, 1, 1e30]
    vectors = [(size * random.normal(size=dimension)).astype(np.float32) for size in sizes]

    def rows(sign):
        rounded = (np.rint(vector / np.abs(vector).max() * 127) for vector in vectors)
        found = [(at, sign * float(r @ r) ** -0.5, sign * r) for at, r in enumerate(rounded)]
        return np.array(found, layout_of(dimension)).tobytes()

    assert pack(space, list(enumerate(vectors))) == b"\7\0\0\0" + rows(1)
    assert pack_sentences(space, list(enumerate(vectors))) == rows(-1)
    for vector in vectors:
        given = vector_in(Query(text="tea", vector=vector.tolist(), rerank=True))
        assert pack_whole(space, quantise(given)) == pack(space, [(0, vector)])


@pytest.mark.parametrize("dimension", [1, 7, 384])
def test_unpacking_many_equals_unpacking_each(dimension):
    random, space = np.random.default_rng(dimension), Space(7, dimension)
    counts = random.integers(0, 4, 50)
    own = [pack(space, list(enumerate(random.normal(size=(n, dimension))))) for n in counts]
    foreign = pack(Space(6, 5), [(0, np.ones(5))])
    found, scales, values = unpack_each(space, [None, b"", foreign, *own])
    expected = np.concatenate([unpack(space, stored) for stored in own])
    assert found.tolist() == [0, 0, 0, *counts]
    assert np.array_equal(scales, expected["scale"]) and np.array_equal(values, expected["values"])
    assert unpack_each(space, [None])[2].shape == (0, dimension)
    with pytest.raises(ValueError, match="cut short"):
        unpack_each(space, [space.tag + b"\0"])


def test_a_vector_is_read_however_its_sender_encoded_it():
    one_float = b"\x35" + np.float32(2).tobytes()  # not packed
    unknown_group = b"\xa3\x06\xa4\x06"
    parts = [unknown_group, Query(vector=[1]).SerializeToString(), one_float]
    assert vector_in(Query.FromString(b"".join(parts * 2))) == np.float32([1, 2, 1, 2]).tobytes()
    assert vector_in(Query.FromString(unknown_group)) == b""


def test_halves_round_to_even_in_a_strided_vector():
    vector = np.array([127, 9, 0.5, 9, 1.5, 9, -2.5, 9], np.float32)[::2]
    assert quantise(vector).array.tolist() == [127, 0, 2, -2]


@pytest.mark.parametrize("values", [[], [0, -0.0], [1, np.nan], [np.nan, 1], [1, -np.inf]])
def test_a_vector_with_no_direction_is_refused(values):
    with pytest.raises(ValueError, match="finite and not all zeros"):
        quantise(np.array(values, np.float32))
