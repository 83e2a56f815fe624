"""The three ways to search vectors, at several sizes: time, and recall against exact search."""

import time
from typing import Any

from bench.harness import arguments, report, workplace
from bench.latency.corpus import Corpus
from bench.latency.floor import empty_call
from bench.latency.timing import in_turns

NEVER = 10**12


def measure(corpus: Corpus, size: int, **settings: Any) -> dict[str, float]:
    """One server at a time can have the records, so each takes turns with an empty call."""
    with corpus.served(size, **settings) as (server, scope), empty_call("127.0.0.1:0") as call:

        def nearest(n: int) -> Any:
            return scope.search(vector=corpus.queries[n], mode="semantic")

        while settings["graph_threshold"] <= size and not server.client.health().graph_count:
            time.sleep(0.5)
        ms = in_turns({"search": nearest, "empty call": lambda _: call()}, range(1000))
        recall = corpus.recall(size, lambda n: [hit.metadata["n"] for hit in nearest(n)], 300)
    p50 = ms["search"]["p50"]
    return {"p50": p50, "p50 / empty call": p50 / ms["empty call"]["p50"], "recall@10": recall}


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 49_000, 100_000])
    options = parser.parse_args()
    with workplace(options.keep) as folder:
        corpus = Corpus(options.data, folder)
        figures = {
            str(size): {
                "scan": measure(corpus, size, sign_threshold=NEVER, graph_threshold=NEVER),
                "signs": measure(corpus, size, sign_threshold=size, graph_threshold=NEVER),
                "graph": measure(corpus, size, sign_threshold=NEVER, graph_threshold=size),
            }
            for size in options.sizes
        }
    report("vectors", figures)


if __name__ == "__main__":
    main()
