"""Times a coding agent's hook, as a whole process on a warm server, beside `python -c pass`.

Both run in a new environment that holds a plain copy of the package, because an editable install
slows every start of Python and would flatter the ratio.
"""

import compileall
import json
import shutil
import subprocess
import sys
import sysconfig
import venv
from collections.abc import Callable
from pathlib import Path
from typing import Any

import memgrpc
from bench.harness import arguments, report, workplace
from bench.latency.corpus import add_messages
from bench.latency.timing import in_turns
from bench.quality import datasets
from memgrpc.projects import project_of
from tests.support import eventually
from tests.support.server import Server

WARM_UP, PROMPTS_A_CHAT = 10, 20


def plain_python(folder: Path) -> str:
    """It lacks the dependencies, which a hook does not use."""
    venv.create(folder, clear=True, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    shutil.copytree(Path(memgrpc.__file__).parent, packages / "memgrpc")
    compileall.compile_dir(packages, quiet=1)
    return str(folder / "bin/python")


def measure(data: Path, folder: Path, count: int, messages: int) -> dict[str, Any]:
    python, questions = plain_python(folder / "hook-python"), datasets.questions(data)
    store, project = folder / "latency-hook", folder / "project"
    command = [python, "-P", "-m", "memgrpc", "hook", "claude-code", "--data", str(store)]
    answered: list[bool] = []

    def start(words: list[str], text: str = "") -> str:
        done = subprocess.run(words, input=text, capture_output=True, text=True, env={})
        if done.returncode or done.stderr:
            sys.exit(done.stderr)
        return done.stdout

    def hook(number: int, name: str, **fields: Any) -> str:
        chat = {"session_id": f"chat {number // PROMPTS_A_CHAT}", "cwd": str(project)}
        return start(command, json.dumps(chat | fields | {"hook_event_name": name}))

    subjects: dict[str, Callable[[int], object]] = {
        "python -c pass": lambda _: start([python, "-c", "pass"]),
        "prompt": lambda n: answered.append(bool(hook(n, "UserPromptSubmit", prompt=questions[n]))),
        "tool": lambda n: hook(n, "PostToolUse", tool_name="Bash", tool_input={"command": f"{n}"}),
    }
    shutil.rmtree(store, ignore_errors=True)
    with Server(store) as server:
        scope = server.client.scope("default", project_of(project).model_id)
        add_messages(scope, data, messages)
        server.client.scope("default", "default").remember("Answer briefly", pinned=True)
        eventually(lambda: not server.client.health().embedder.pending_count, 600)
        ms = in_turns(subjects, range(count + WARM_UP), WARM_UP, turn=5)
        if len(list(scope.tool_calls())) != count + WARM_UP:
            sys.exit("some events were not stored")
    floor = ms["python -c pass"]["p50"]
    ratios = {f"{name} / python -c pass": ms[name]["p50"] / floor for name in [*ms][1:]}
    return {**ms, **ratios, "prompts that were given something": sum(answered) / len(answered)}


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--count", type=int, default=200, help="the runs of each sort")
    parser.add_argument("--messages", type=int, default=6000, help="in the project's memory")
    given = parser.parse_args()
    with workplace(given.keep) as kept:
        report("hook", measure(given.data, kept.resolve(), given.count, given.messages))
