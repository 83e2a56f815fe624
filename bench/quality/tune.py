"""Chooses the weights of the conversation signals, leaving one chat out at a time.

It runs in process, since a request can switch a signal off but cannot weigh it.
"""

import random
from collections import Counter
from statistics import mean

import numpy as np

import memgrpc
from bench.harness import arguments, report, workplace
from bench.quality import datasets
from bench.quality.conversations import load, turn_recall
from memgrpc.search import WEIGHTS
from memgrpc.server.app import App
from memgrpc.server.in_process import Opened
from memgrpc.settings import load_settings

CHOICES = {
    "margin": [0.4, 0.6, 0.8],
    "neighbours": [0.2, 0.3, 0.45],
    "conversation": [0.2, 0.3, 0.5],
    "bursts": [0.2, 0.4],
    "length": [0.15, 0.3],
    "speaker": [0.5, 1.0],
    "time": [2.0, 4.0],
}


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--candidates", type=int, default=24)
    options = parser.parse_args()
    rng = random.Random(0)
    candidates = [
        WEIGHTS | {name: rng.choice(values) for name, values in CHOICES.items()}
        for _ in range(options.candidates)
    ]
    with workplace(options.keep) as folder:
        app = App(load_settings(data=folder / "conversations"))
        with memgrpc.Client(Opened(app)) as client:
            chats = [
                (read.__name__, load(client, chat))
                for read in (datasets.locomo, datasets.realtalk)
                for chat in read(options.data)
            ]
            recalls = np.zeros((len(candidates), len(chats)))
            for at, app.planner.weights in enumerate(candidates):
                recalls[at] = [mean(turn_recall(*pair) for pair in asked) for _, asked in chats]

    winners = [int(np.delete(recalls, out, 1).mean(axis=1).argmax()) for out in range(len(chats))]
    held_out = recalls[winners, range(len(chats))]
    figures = {}
    for name in dict.fromkeys(name for name, _ in chats):
        sizes = [len(asked) * (own == name) for own, asked in chats]
        figures[f"{name}, held out"] = float(np.average(held_out, weights=sizes))
    ((best, votes),) = Counter(winners).most_common(1)
    report("tune", figures | {"chosen": candidates[best], "by folds": votes})


if __name__ == "__main__":
    main()
