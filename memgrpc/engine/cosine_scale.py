"""Finds what an embedder's cosines mean. One gives unrelated texts 0.05, and another 0.75."""

import numpy as np

from memgrpc.models.encoder import Encoder
from memgrpc.models.prefixes import Prefixes
from memgrpc.search import Scale

# For vectors that callers supply, whose model cannot be asked.
ASSUMED = Scale(unrelated=0.05, related=0.6)
# In standard deviations of the unrelated. With a model whose answers lead by less, the best of many
# unrelated records would pass for an answer.
_LEAST_LEAD = 5

# Each statement answers its own question, and none of the others.
_PAIRS = [
    ("When does the ferry leave?", "The boat to the island goes at a quarter past nine."),
    ("What am I allergic to?", "Peanuts give me a rash, so I avoid them."),
    ("Which database does the billing service use?", "We moved billing to PostgreSQL in May."),
    ("What instrument does her son play?", "Her boy has had cello lessons for two years."),
    ("How much is the rent?", "The landlord wants 950 a month for the flat."),
    ("Why did the tomatoes die?", "A late frost killed the plants in the vegetable garden."),
    ("Who won the match on Saturday?", "Our team lost the football final by two goals."),
    ("What is the novel about?", "The book follows a lighthouse keeper through the war."),
    ("Where did he study?", "He took his degree in chemistry at Leeds."),
    ("What is wrong with the car?", "The mechanic says that the clutch is worn out."),
    ("What is the dog called?", "We named the puppy Biscuit."),
    ("How do volcanoes form?", "Magma rises where two plates of the crust pull apart."),
]


def scale_of(encoder: Encoder, prefixes: Prefixes) -> Scale:
    """Raises ModelError if the model fails."""
    asked = encoder.encode([prefixes.query + question for question, _ in _PAIRS])
    told = encoder.encode([prefixes.document + statement for _, statement in _PAIRS])
    cosines, is_pair = asked @ told.T, np.eye(len(_PAIRS), dtype=bool)
    unrelated, noise = float(cosines[~is_pair].mean()), float(cosines[~is_pair].std())
    return Scale(unrelated, max(float(cosines[is_pair].mean()), unrelated + _LEAST_LEAD * noise))
