"""Search by scan and by graph at several sizes: time, and recall against exact float search."""

import time
from pathlib import Path

import numpy as np

from bench.harness import arguments, report, workplace
from bench.latency.corpus import embedded
from bench.latency.timing import in_turns
from bench.quality import datasets
from memgrpc.settings import Settings
from tests.support.server import Server

NEVER = 10**12


def measure(folder: Path, texts: list[str], vectors: np.ndarray, queries: np.ndarray) -> dict:
    size = len(texts)
    with (
        Server(folder / f"scan-{size}", graph_threshold=NEVER) as scan,
        Server(
            folder / f"graph-{size}", graph_threshold=min(size, Settings.graph_threshold)
        ) as graph,
    ):
        scopes = {
            "scan": scan.client.scope("v", "bench"),
            "graph": graph.client.scope("v", "bench"),
        }
        for scope in scopes.values():
            if scope.stats().count != size:
                scope.remember_many(
                    {"id": str(n), "content": texts[n], "vector": vectors[n]} for n in range(size)
                )
            scope.search(vector=queries[0], mode="semantic")  # starts the graph
        while not graph.client.health().graph_count:
            time.sleep(1)
        searches = {
            name: lambda query, scope=scope: scope.search(vector=query, mode="semantic")
            for name, scope in scopes.items()
        }
        figures = in_turns(searches, queries)
        # Texts that differ only in case have the same vector, so any as near as the tenth is right.
        exact = queries @ vectors[:size].T
        tenths = np.partition(exact, -10)[:, -10]
        for name, search in searches.items():
            right = [
                cosines[int(hit.id)] >= tenth
                for query, cosines, tenth in zip(queries, exact, tenths, strict=True)
                for hit in search(query)
            ]
            figures[name]["recall@10"] = float(sum(right) / (10 * len(queries)))
    return figures | {"default": "graph" if size >= Settings.graph_threshold else "scan"}


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[25_000, 50_000, 100_000])
    options = parser.parse_args()
    texts = datasets.sentences(options.data, max(options.sizes))
    with workplace(options.keep) as folder:
        vectors = embedded(texts, folder / f"sentences-{len(texts)}.npy")
        queries = embedded(datasets.questions(options.data)[:1000], folder / "questions.npy")
        figures = {str(n): measure(folder, texts[:n], vectors, queries) for n in options.sizes}
    report("vectors", figures)


if __name__ == "__main__":
    main()
