from memgrpc.search.arrays import Bools, Floats, Ints

class Postings:
    live_count: int
    total_length: int
    nbytes: int
    def add(self, row: int, terms: list[str]) -> None: ...
    def remove(self, row: int) -> None: ...
    def frequency(self, term: str) -> int: ...
    def cover(self, alternatives: list[tuple[str, float]], rows: Ints, covered: Floats) -> None: ...
    def score(
        self,
        weights: dict[str, float],
        k1: float,
        b: float,
        average_length: float,
        allowed: Bools,
        scores: Floats,
    ) -> None: ...
