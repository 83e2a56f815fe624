from datetime import UTC

from memgrpc.client.results import Result
from memgrpc.importers.dates import Dates
from memgrpc.importers.reading import Found, Problem, value_of
from memgrpc.importers.sources import open_source


class Read:
    """What the importers make of a file."""

    def __init__(self, path, content=None, zone=UTC, order=None, format=None):
        if content is not None:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        with open_source(path, Dates(zone, order), format) as self.source:
            items = self.source.with_settled_dates(lambda: list(self.source.items()))
        self.records = [item.record for item in items if isinstance(item, Found)]
        self.values = [Result(value_of(record)) for record in self.records]
        self.problems = [f"{item.place}: {item.problem}" for item in items if type(item) is Problem]
        self.notes = "\n".join(self.source.notes)
