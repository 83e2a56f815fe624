"""Feeds a profile."""


def says(scope, *texts, role="user", **fields):
    """Returns the profile after one flush of these messages."""
    scope.observe([{"role": role, "content": text, **fields} for text in texts])
    assert scope.flush().state == "succeeded"
    return {f"{entry.topic}/{entry.sub_topic}": entry.content for entry in scope.profile()}
