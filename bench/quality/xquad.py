"""XQuAD: how often a question's own paragraph is among the first 5 of its language's 240."""

from statistics import mean

from bench.harness import arguments, report, workplace
from bench.quality import datasets
from memgrpc.settings import DEFAULT_EMBEDDER
from tests.support.server import Server

METHODS = {
    "keyword": {"mode": "keyword"},
    "without readability": {"disabled_signals": "readability"},
    "hybrid": {},
}


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--embedder", default=DEFAULT_EMBEDDER)
    options = parser.parse_args()
    name, figures = f"xquad-{options.embedder.rpartition('/')[2]}", {}
    with (
        workplace(options.keep) as folder,
        Server(folder / name, embedder=options.embedder) as server,
    ):
        for language, paragraphs in datasets.xquad(options.data):
            scope = server.client.scope(language, "bench")
            if not scope.stats().count:
                scope.remember_many(
                    {"id": str(n), "content": p["context"]} for n, p in enumerate(paragraphs)
                )
            asked = [(str(n), qa["question"]) for n, p in enumerate(paragraphs) for qa in p["qas"]]
            figures[language] = {
                label: mean(
                    own in [hit.id for hit in scope.search(text, 5, **method)]
                    for own, text in asked
                )
                for label, method in METHODS.items()
            }
    report(name, figures)


if __name__ == "__main__":
    main()
