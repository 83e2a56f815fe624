from memgrpc.search.arrays import Bools, Floats, Int8s, Int32s, Ints

def available_kernels() -> list[str]: ...
def dot_rows(rows: Int8s, query: Int8s, kernel: int = 0) -> Int32s: ...
def best_cosines(
    vectors: Int8s,
    scales: Floats,
    owners: Int32s,
    allowed: Bools,
    query: Int8s,
    query_scale: float,
    best: Floats,
) -> None: ...
def top_rows(scores: Floats, times: Ints, sequences: Ints, k: int, above: float = ...) -> Ints: ...
