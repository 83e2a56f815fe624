"""Extraction with no LLM on Memora: likes that are found, and withdrawn ones that still show."""

import re
from collections import Counter
from typing import Any

import memgrpc
from bench.harness import arguments, report, workplace
from bench.quality import datasets

# The rules were written with these users' chats in view, and no other's.
IN_VIEW = ("academic_researcher", "content_writer", "financial_analyst", "marketing_manager")


def holds(text: str, item: str) -> bool:
    return " ".join(re.findall(r"\w+", item.lower())) in " ".join(re.findall(r"\w+", text.lower()))


def feed(scope: memgrpc.Scope, session: dict[str, Any]) -> list[str]:
    """Returns what the user said."""
    messages = [
        {"role": "user" if "user" in turn["speaker"] else "assistant", "content": turn["message"]}
        for turn in session["conversation"]
    ]
    scope.observe(messages)
    assert scope.flush().state == "succeeded"
    return [message["content"] for message in messages if message["role"] == "user"]


def follow_likes(scope: memgrpc.Scope, sessions: list[dict[str, Any]]) -> Counter[str]:
    liked: set[str] = set()
    once_shown, said = set(), []

    def shown(items: set[str]) -> set[str]:
        entries = [entry.content for entry in scope.profile() if "dislike" not in entry.sub_topic]
        return {item for item in items if any(holds(entry, item) for entry in entries)}

    for session in sessions:
        said += feed(scope, session)
        details = session["operation_details"]
        liked -= {details["item"], details.get("old_item")}
        if session["operation"] != "delete" and details["preference"] == "like":
            liked.add(details["item"])
        once_shown |= shown(liked)
    present = {item for item in liked if any(holds(text, item) for text in said)}
    withdrawn = once_shown - liked
    return Counter(
        present=len(present),
        found=len(shown(present)),
        withdrawn=len(withdrawn),
        stale=len(shown(withdrawn)),
    )


def main() -> None:
    options = arguments(__doc__).parse_args()
    parts: dict[str, Counter[str]] = {"in view": Counter(), "unseen": Counter()}
    with workplace(None) as folder, memgrpc.open(folder) as client:
        for user, sessions in datasets.memora(options.data):
            counts = parts["in view" if user in IN_VIEW else "unseen"]
            likes = [session for session in sessions if session["session_type"] == "preference"]
            counts.update(follow_likes(client.scope(user, "bench"), likes))
            for number, session in enumerate(sessions):
                if session["session_type"] == "no_memory":
                    scope = client.scope(f"{user} {number}", "bench")
                    feed(scope, session)
                    counts["idle sessions"] += 1
                    counts["that left something"] += bool(scope.profile() or list(scope.memories()))
    parts["all"] = parts["in view"] + parts["unseen"]
    shares = {
        name: {
            "likes found": own["found"] / own["present"],
            "still shown": own["stale"] / own["withdrawn"],
            **own,
        }
        for name, own in parts.items()
        if own
    }
    report("memora", shares)


if __name__ == "__main__":
    main()
