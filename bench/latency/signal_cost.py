"""What the signals add to a message search: all of them on, against none, in the same scope."""

from bench.harness import arguments, report, workplace
from bench.latency.timing import in_turns
from bench.quality import datasets
from tests.support.server import Server


def main() -> None:
    options = arguments(__doc__).parse_args()
    chats = [*datasets.locomo(options.data), *datasets.realtalk(options.data)]
    queries = list(dict.fromkeys(question.text for chat in chats for question in chat.questions))
    # With no cache, both searches embed the query.
    with (
        workplace(options.keep) as folder,
        Server(folder / "all-chats", embedding_cache_size=0) as server,
    ):
        scope = server.client.scope("all", "bench")
        if not any(scope.conversations()):
            for chat in chats:
                for name, turns in chat.sessions.items():
                    scope.add_messages(f"{chat.name} {name}", turns)
        searches = {
            "plain": lambda text: scope.search_messages(text, disabled_signals="all"),
            "signals": scope.search_messages,
        }
        ms = in_turns(searches, queries)
        size = server.client.health().record_counts["message"]
    ratio = ms["signals"]["p50"] / ms["plain"]["p50"]
    report("signal_cost", {"messages": size, "queries": len(queries)} | ms | {"ratio": ratio})


if __name__ == "__main__":
    main()
