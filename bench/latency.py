"""Hybrid search of real sentences, with new query text each time, against the floor."""

import tempfile

from bench import datasets
from bench.floor import bare_embedding, empty_call
from bench.harness import Server, arguments, report, workplace
from bench.timing import in_turns


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--records", type=int, default=10_000)
    parser.add_argument("--queries", type=int, default=1500)
    options = parser.parse_args()
    queries = datasets.questions(options.data)[: options.queries]
    embed, figures = bare_embedding(), {}
    with workplace(options.keep) as folder, tempfile.TemporaryDirectory() as sockets:
        transports = {
            "tcp": ("127.0.0.1:0", "127.0.0.1:0"),
            "unix": (f"unix:{sockets}/memgrpc", f"unix:{sockets}/floor"),
        }
        for transport, (ours, floors) in transports.items():
            # A new server each time, so that its cache has seen none of the queries.
            data = folder / f"latency-{options.records}"
            with Server(data, listen=ours) as server, empty_call(floors) as call:
                scope = server.client.scope("sentences", "bench")
                if scope.stats().count != options.records:
                    texts = datasets.sentences(options.data, options.records)
                    scope.remember_many({"content": text} for text in texts)
                subjects = {
                    "embedding": embed,
                    "empty call": lambda _, call=call: call(),
                    "search": lambda text, scope=scope: [hit.content for hit in scope.search(text)],
                }
                ms = in_turns(subjects, queries)
            floor = ms["embedding"]["p50"] + ms["empty call"]["p50"]
            figures[transport] = ms | {"floor": floor, "p50 / floor": ms["search"]["p50"] / floor}
    report("latency", {"records": options.records, "queries": len(queries)} | figures)


if __name__ == "__main__":
    main()
