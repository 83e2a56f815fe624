"""Makes a job fail, or kill its process, when it meets the word POISON."""

import os
import signal
import subprocess
import sys
from pathlib import Path

from memgrpc.engine import Embedding, Transaction
from memgrpc.services.profile.extraction.by_patterns import PatternExtractor
from memgrpc.services.transfer.placing import Placer
from memgrpc.services.workspace import files

STEPS = {
    "flush": (PatternExtractor, "extract"),
    "embedding": (Embedding, "of_records"),
    "import": (Placer, "place"),
    "delete": (Transaction, "delete"),
    "sync": (files, "parse_file"),
}


def poison(patch, step, strike):
    owner, name = STEPS[step]
    real = getattr(owner, name)

    def poisoned(*arguments, **named):
        if "POISON" in repr(arguments):
            strike()
        return real(*arguments, **named)

    patch(owner, name, poisoned)


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def deaths(step, script, data, **settings):
    """Runs a script with `client` open, in new processes until one survives. How many died?"""
    program = f"""
import memgrpc
from tests.support import app_of, eventually, poison
poison.poison(setattr, {step!r}, poison.kill)
with memgrpc.open({str(data)!r}, **{settings!r}) as client:
    {script}
"""
    for count in range(5):
        done = subprocess.run([sys.executable, "-c", program], cwd=Path(__file__).parents[2])
        if done.returncode != -signal.SIGKILL:
            assert done.returncode == 0
            return count
    raise AssertionError("it dies for ever")
