"""Serves many small scopes from a small index cache, under mixed load, and watches memory."""

from bench.harness import arguments, report, workplace
from bench.latency.timing import percentiles
from bench.quality import datasets
from tests.support.soak import run

if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--scopes", type=int, default=10_000)
    parser.add_argument("--minutes", type=float, default=20)
    given = parser.parse_args()
    with workplace(None) as folder:
        sentences = datasets.sentences(given.data, 100_000)
        figures = run(folder, sentences, given.scopes, 256 << 20, 60 * given.minutes)
    report("soak", figures | {"first search": percentiles(figures["first search"])})
