"""SciFact nDCG@10 in each search mode."""

import math
from statistics import mean

from bench.harness import arguments, report, workplace
from bench.quality import datasets
from bench.quality.conversations import PLAIN_RRF
from tests.support.server import Server


def ndcg(found: list[str], relevant: set[str]) -> float:
    gain = sum(1 / math.log2(at + 2) for at, document in enumerate(found) if document in relevant)
    return gain / sum(1 / math.log2(at + 2) for at in range(min(10, len(relevant))))


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--split", choices=["test", "train"], default="test")
    options = parser.parse_args()
    corpus = datasets.scifact_corpus(options.data)
    queries = datasets.scifact_queries(options.data, options.split)
    methods = {
        "keyword": {"mode": "keyword"},
        "semantic": {"mode": "semantic"},
        "plain RRF": PLAIN_RRF,
        **{
            f"without {name}": {"disabled_signals": name}
            for name in ("all", "margin", "readability")
        },
        "hybrid": {},
    }
    with workplace(options.keep) as folder, Server(folder / "scifact") as server:
        scope = server.client.scope("scifact", "bench")
        if scope.stats().count != len(corpus):
            scope.remember_many({"id": name, "content": text} for name, text in corpus.items())
        figures = {
            name: mean(
                ndcg([hit.id for hit in scope.search(text, **method)], relevant)
                for text, relevant in queries
            )
            for name, method in methods.items()
        }
    report("scifact", {"split": options.split, "queries": len(queries), "ndcg@10": figures})


if __name__ == "__main__":
    main()
