import numpy as np
import pytest

from memgrpc.store.vectors import Space, layout_of, pack, pack_sentences, pack_whole, quantise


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
        assert pack_whole(space, quantise(vector.tolist())) == pack(space, [(0, vector)])


def test_halves_round_to_even_in_a_strided_vector():
    vector = np.array([127, 9, 0.5, 9, 1.5, 9, -2.5, 9], np.float32)[::2]
    assert quantise(vector).values.tolist() == [127, 0, 2, -2]


@pytest.mark.parametrize("values", [[], [0, -0.0], [1, np.nan], [np.nan, 1], [1, -np.inf]])
def test_a_vector_with_no_direction_is_refused(values):
    for vector in (values, np.array(values, np.float32)):
        with pytest.raises(ValueError, match="finite and not all zeros"):
            quantise(vector)
