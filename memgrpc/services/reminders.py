"""A reminder is a memory with a due time."""

from collections.abc import Callable

import numpy as np

from memgrpc.search.arrays import Bools
from memgrpc.search.view import NEVER, View
from memgrpc.services.kinds import MEMORY
from memgrpc.store import keys


def due_by(moment: int, include_completed: bool = False) -> Callable[[View], Bools]:
    """A Source's condition."""

    def condition(view: View) -> Bools:
        if view.kind is MEMORY and not view.snapshot.count(keys.REMINDERS):
            return np.zeros(view.size, bool)  # and no column is built
        due = view.time_field("due_time") <= moment
        completed = view.time_field("complete_time") != NEVER
        return due if include_completed else due & ~completed

    return condition
