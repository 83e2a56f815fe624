import time
from datetime import UTC, datetime


def at(*parts):
    return datetime(*parts, tzinfo=UTC)


def contents(records):
    return [record.content for record in records]


def pipeline_of(client):
    return client._transport.pipeline


def eventually(condition, seconds=60):
    """Waits for work that happens in the background, and returns the condition's value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return value
