"""How much of each set's evidence a search finds, in each mode, with the package's weights."""

from collections import defaultdict
from statistics import mean
from typing import Any

import memgrpc
from bench.harness import arguments, report, workplace
from bench.quality.sets import SETS
from memgrpc.settings import DEFAULT_EMBEDDER

METHODS: dict[str, dict[str, Any]] = {
    "default": {},
    "keyword": {"mode": "keyword"},
    "semantic": {"mode": "semantic"},
    "plain-rrf": {"rrf_k": 60, "keyword_weight": 1, "disabled_signals": "all"},
    "no-embedding": {"semantic_weight": 0},
    "no-history": {"history": None},
    "no-readability": {"disabled_signals": "readability"},
    "rerank": {"rerank": True},
}


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=[*SETS])
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=[*METHODS][:5])
    parser.add_argument("--embedder", default=DEFAULT_EMBEDDER)
    options = parser.parse_args()
    store = "sets" if options.embedder == DEFAULT_EMBEDDER else options.embedder.rpartition("/")[2]
    figures = {}
    with (
        workplace(options.keep) as folder,
        memgrpc.open(folder / store, embedder=options.embedder) as client,
    ):
        client.timeout = None
        for name in options.sets:
            scores = defaultdict(list)
            for case in SETS[name](client, options.data):
                for method in options.methods:
                    scores[method].append(case.run(**METHODS[method]))
            figures[name] = {method: mean(own) for method, own in scores.items()}
    report("recall", figures)


if __name__ == "__main__":
    main()
