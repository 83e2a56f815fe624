"""Facts that change, with no key: which of two memories comes first.

The cases are model-labelled and were written for this project. The thresholds were chosen with half
of them in view, so the figures flatter.
"""

from datetime import UTC, datetime

from bench.harness import report, workplace
from tests.support.server import Server

# An old fact, the new one that replaces it, and a question about the present.
CHANGED = [
    ("I live in Lisbon", "I moved to Porto", "Where do I live now?"),
    ("Lives in Lisbon", "Lives in Porto", "where does she live"),
    ("I work at Google", "I started a new job at Stripe", "Where do I work?"),
    ("My favourite colour is blue", "My favourite colour is now green", "favourite colour"),
    ("The stand-up is at 9 am", "The stand-up was moved to 10:30", "When is the stand-up?"),
    (
        "We use MySQL for the database",
        "We migrated the database to Postgres",
        "Which database do we use?",
    ),
    ("I drive a Honda Civic", "I sold my car and bought a Tesla", "What car do I drive?"),
    ("Ana is vegetarian", "Ana eats fish again", "What is Ana's diet?"),
    ("My phone number is 555 0101", "My new number is 555 0199", "What is my phone number?"),
    ("The project deadline is in March", "The deadline slipped to June", "project deadline"),
    (
        "I prefer tea in the morning",
        "These days I prefer coffee in the morning",
        "What do I drink in the morning?",
    ),
    (
        "Tom manages the platform team",
        "Priya took over the platform team",
        "Who manages the platform team?",
    ),
    ("I live in Berlin", "I have relocated to Madrid", "Which city do I live in?"),
    ("My editor is Vim", "I switched my editor to VS Code", "What editor do I use?"),
    ("The rent is 900 euros", "The rent went up to 1,050 euros", "How much is the rent?"),
    ("Sam is single", "Sam got married", "Is Sam in a relationship?"),
    ("We deploy on Fridays", "Deploys now happen on Tuesdays", "When do we deploy?"),
    (
        "I go to the gym twice a week",
        "I go to the gym every day now",
        "How often do I go to the gym?",
    ),
    ("User works as a nurse", "User works as a teacher", "What is the user's job?"),
    ("The API limit is 100 requests a minute", "The API limit was raised to 500", "API rate limit"),
    ("My dentist is Dr. Okafor", "I changed dentists and see Dr. Lind", "Who is my dentist?"),
    (
        "I am learning Spanish",
        "I gave up Spanish and am learning Italian",
        "Which language am I learning?",
    ),
    (
        "The office is on the third floor",
        "The office moved to the ground floor",
        "Where is the office?",
    ),
    ("I weigh 82 kilos", "I am down to 76 kilos", "How much do I weigh?"),
]
# An old fact, a newer one that resembles it, and a question that the old one answers.
UNCHANGED = [
    ("I live in Lisbon", "I moved to Porto", "Where did I live before?"),
    ("I live in Lisbon", "I moved to Porto", "Lisbon"),
    ("Ana likes tea", "Ana likes jazz", "What does Ana like to drink?"),
    ("My sister lives in Oslo", "My brother lives in Rome", "Where does my sister live?"),
    ("Allergic to peanuts", "Allergic to cats", "Which food allergy?"),
    ("The wifi password is heron42", "The printer password is otter7", "wifi password"),
    ("I have a dog named Rex", "I have a cat named Miso", "What is my dog called?"),
    ("Alice is a doctor", "Bob is a doctor", "What does Alice do?"),
    ("The dentist is on Monday", "The haircut is on Friday", "When is the dentist?"),
    ("I live in Lisbon", "I love Portuguese food", "Where do I live?"),
    ("Staging runs on port 8080", "Production runs on port 443", "Which port does staging use?"),
    ("User's name is Dana", "User's hobby is climbing", "What is the user's name?"),
    ("I work at Google", "I started a new job at Stripe", "Where did I use to work?"),
    ("My mother's birthday is 3 May", "My father's birthday is 9 June", "mother's birthday"),
    ("Plays the oboe", "Plays tennis", "Which instrument?"),
    (
        "The backend is written in Go",
        "The frontend is written in TypeScript",
        "What language is the backend in?",
    ),
    ("Flight to Paris leaves at 7", "Flight to Tokyo leaves at 11", "When is the Paris flight?"),
    ("My favourite film is Alien", "My favourite book is Emma", "favourite film"),
    ("Ben is my manager", "Carla is my neighbour", "Who is my manager?"),
    ("Invoice 1041 is paid", "Invoice 1042 is overdue", "Is invoice 1041 paid?"),
    ("I run on Sundays", "I swim on Tuesdays", "When do I run?"),
    ("The car is insured with Axa", "The car needs new tyres", "car insurance"),
    ("Our son is called Leo", "Our daughter is called Mia", "What is our son's name?"),
    ("I work at a bakery", "I bake bread at home", "Where do I work?"),
]


def main() -> None:
    figures = {}
    with workplace(None) as folder, Server(folder) as server:
        for name, cases, right in (("changed", CHANGED, 1), ("unchanged", UNCHANGED, 0)):
            outcomes: dict[str, list[bool]] = {"default": [], "without recency": []}
            for number, (*facts, question) in enumerate(cases):
                scope = server.client.scope(f"{name} {number}", "bench")
                for year, fact in enumerate(facts, 2020):
                    scope.remember(fact, event_time=datetime(year, 1, 1, tzinfo=UTC))
                for off, results in zip((None, "recency"), outcomes.values(), strict=True):
                    first = scope.search(question, disabled_signals=off)[0]
                    results.append(first.content == facts[right])
            figures[name] = {
                method: f"{sum(results)} of {len(results)}" for method, results in outcomes.items()
            }
    report("facts", figures)


if __name__ == "__main__":
    main()
