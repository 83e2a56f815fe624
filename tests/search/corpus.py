"""An invented person's memory, and model-labelled questions about it.

Every id and time is fixed, so a search of it has the same answer on any day. A change here changes
the golden rankings and the recall floors.
"""

from datetime import UTC, datetime, timedelta

from google.protobuf.json_format import ParseDict

from memgrpc.v1.transfer_pb2 import Record
from tests.support import eventually

NOW = "2025-06-18T15:00:00Z"  # a Wednesday
WORKSPACE = "notes"

# id | date | bank | category | tags | content. Rows with one id are versions under that key.
MEMORIES = """
city | 2019-09-01 | personal | context | home | Lives in Leeds, in a rented flat above a bakery
city | 2022-04-10 | personal | context | home | Lives in Ghent, near the botanical garden
city | 2024-08-20 | personal | context | home | Lives in Tallinn, in the Kalamaja district
employer | 2020-01-06 | work | context | job | Works as a data analyst at Northwind Ferries
employer | 2024-09-02 | work | context | job | Works as a platform engineer at Heron Labs
phone | 2021-03-15 | personal | note | gear | Carries an old Nokia with a cracked screen
phone | 2025-02-11 | personal | note | gear | Carries a Fairphone with a green case
walnuts | 2023-02-03 | health | context | food,allergy | Is allergic to walnuts and pecans
meat | 2023-02-04 | personal | preference | food | Has not eaten meat since university
coriander | 2023-05-19 | personal | preference | food | Thinks coriander tastes like soap
coffee | 2023-06-01 | personal | preference | food,drink | Drinks black coffee every morning
tea | 2025-03-09 | personal | preference | food,drink | Drinks green tea every morning now
oboe | 2022-11-12 | personal | context | music | Plays the oboe in an amateur orchestra
jazz | 2023-08-30 | personal | preference | music | Listens to Alice Coltrane while cooking
bees | 2024-05-05 | personal | context | garden | Keeps two hives on the roof of the building
tomatoes | 2025-05-11 | personal | note | garden,food | Planted six tomato seedlings on the balcony
sister | 2022-12-24 | personal | context | family | Her sister Ines is a midwife in Coimbra
father | 2023-10-08 | personal | context | family | Her father restores antique clocks
nephew | 2024-11-17 | personal | context | family | Her nephew Duarte turned five in November
knee | 2024-02-14 | health | context | sport | Tore a ligament in her left knee while skiing
swim | 2024-06-22 | health | preference | sport | Swims in the sea on Sundays, even in winter
iron | 2025-01-20 | health | note | medicine | Takes iron tablets with breakfast for anaemia
glasses | 2023-04-18 | health | note | gear | Wears reading glasses, strength 1.5
heights | 2022-07-07 | personal | insight | travel | Gets dizzy on towers and high bridges
trains | 2023-09-14 | personal | preference | travel | Prefers night trains to flying
aisle | 2023-09-15 | personal | preference | travel | Books an aisle seat if she has to fly
kyoto | 2024-04-03 | personal | note | travel | Saw the cherry blossom in Kyoto with Tomas
car-old | 2021-06-10 | personal | context | gear | Drives a red Skoda
car-new | 2025-04-26 | personal | context | gear | Drives a blue Volvo
gym-old | 2024-10-01 | health | context | sport | Climbing class is on Monday evenings
gym-new | 2025-05-02 | health | context | sport | Climbing class is on Thursday evenings
editor-old | 2022-02-02 | work | preference | tools | Writes code in Vim
editor-new | 2025-01-07 | work | preference | tools | Switched editor and writes code in Helix
database | 2024-10-15 | work | decision | job,storage | Chose PostgreSQL over MongoDB for billing
queue | 2024-11-05 | work | decision | job | Rejected Kafka as too much upkeep for three people
licence | 2025-02-18 | work | decision | job,legal | Chose the MIT licence for the tide library
fridays | 2024-12-06 | work | insight | job | Releases on Fridays caused most weekend pages
meetings | 2024-09-20 | work | preference | job | Wants no meetings before ten
style | 2024-09-21 | work | preference | tools | Likes short answers in British English
timeout | 2025-03-27 | work | note | bug | ERR_CONN_4021 means the pool of billing-api is full
timeout-2 | 2025-03-28 | work | note | bug | ERR_CONN_4012 is raised when conn 4021 has an err
config | 2025-04-02 | work | note | tools | Retry limits are set in deploy/billing/values.yaml
version | 2025-04-09 | work | note | bug | Pinned tidelib to 2.4.1 because 2.5.0 leaks memory
mortgage | 2024-07-29 | money | decision | home | Fixed the mortgage at 3.9% for five years
savings | 2025-01-02 | money | decision | travel | Puts 200 euros a month aside for a sailing boat
landlord | 2024-08-01 | money | note | home | The deposit from Ghent came back in full
novel | 2025-05-24 | personal | note | books | Is halfway through Middlemarch
estonian | 2024-10-12 | personal | context | study | Takes Estonian lessons twice a week
concert | 2025-06-02 | personal | note | music | The summer concert is on 12 July 2025
locksmith | 2025-06-17 | personal | note | home | Had the front door lock replaced
parcel | 2025-06-10 | personal | note | home | Posted the wedding present yesterday
rumour | 2025-06-05 | work | note | job | A forum post claims Heron Labs is being sold
passport | 2025-04-01 | personal | task | travel | Renew the passport
dentist | 2025-05-15 | health | task | medicine | Book a check-up with the dentist
taxes | 2025-03-01 | money | task | legal | File the income tax return
boiler | 2025-06-01 | personal | task | home | Have the boiler serviced
pt | 2023-12-25 | personal | note | family,food | A avó faz rabanadas e pão de ló no Natal
de | 2024-03-12 | personal | note | travel | Der Nachtzug nach Zürich fährt um 21 Uhr ab
ru | 2024-12-14 | personal | note | home | Соседка Ольга поливает цветы, когда нас нет дома
zh | 2024-04-20 | personal | note | food | 她最喜欢的菜是麻婆豆腐
ja | 2024-04-04 | personal | note | travel | 京都の旅館で温泉に入りました
th | 2023-01-15 | personal | note | food | ชอบกินส้มตำที่เชียงใหม่
hi | 2023-03-08 | personal | note | music | उसे सितार का संगीत पसंद है
"""

MORE_FIELDS = {
    "walnuts": {"importance": 10, "trust": "verified", "source": "clinic"},
    "iron": {"importance": 8, "trust": "verified", "source": "clinic"},
    "knee": {"importance": 7, "source": "clinic", "metadata": {"side": "left"}},
    "rumour": {"importance": 2, "trust": "untrusted", "source": "web", "agent": "crawler"},
    "style": {"importance": 9, "trust": "system"},
    "database": {"agent": "planner", "metadata": {"project": {"name": "billing"}, "cost": 40}},
    "queue": {"agent": "planner", "metadata": {"project": {"name": "billing"}, "cost": 900}},
    "licence": {"agent": "planner", "metadata": {"project": {"name": "tides"}, "cost": 0}},
    "savings": {"metadata": {"cost": 200, "review": "2026-01-02"}},
    "mortgage": {"metadata": {"cost": 780, "review": "2029-07-29"}},
    "novel": {"expire_time": "2999-01-01"},
    "passport": {"due_time": "2025-06-15"},
    "dentist": {"due_time": "2025-06-01"},
    "taxes": {"due_time": "2025-04-30", "complete_time": "2025-04-12"},
    "boiler": {"due_time": "2999-01-01"},
}

TEAM_MEMORIES = """
standup | 2025-01-13 | work | context | job | The daily stand-up is at half past ten
oncall | 2025-02-03 | work | decision | job | On-call changes hands every Tuesday at noon
freeze | 2025-03-03 | work | decision | job | No releases on Fridays or before a holiday
backups | 2025-03-17 | work | note | storage | PostgreSQL backups are kept for 35 days
lunch | 2025-04-07 | work | preference | food | Team lunch is vegetarian, with coffee afterwards
wifi | 2025-05-19 | work | note | gear | The guest network is called heron-visitors
"""

# A heading gives a conversation's id and start. A turn's id is that id and the turn's number.
CONVERSATIONS = """
# puppy 2025-01-11T18:00
1 Maya: Tomas! It has been ages. How was the new year?
2 Tomas: Loud. We picked up a puppy from the shelter last Saturday and nobody has slept since.
3 Maya: No way! What did you name her?
4 Tomas: Biscuit.
5 Tomas: She is half beagle, half something with very long legs.
6 Tomas: She has already destroyed two slippers and the cable of my good headphones.
7 Maya: Ha! And how is Greta taking it?
8 Tomas: She pretends to be cross, but I caught her knitting it a little coat.
9 Maya: I would love a dog, but the building only allows cats and, apparently, bees.
10 Tomas: How are they doing in this cold?
11 Maya: I wrapped both hives in cork in November. One colony sounds strong, the other is very
  quiet, and I am afraid the mites got to them before I treated in the autumn.
12 Tomas: Fingers crossed. Are you still doing the orchestra?
13 Maya: Yes, we are rehearsing Sibelius, and I have a solo in the second movement.
14 Tomas: Nervous?
15 Maya: Terrified. I have started carving my own reeds, which mostly produces firewood.
16 Tomas: You will be great.
# career 2025-02-22T10:30
1 Priya: Maya, I have news, and you are the first to hear it.
2 Maya: Go on, what happened?
3 Priya: I handed in my notice at the hospital yesterday.
4 Priya: Eleven years of night shifts is enough.
5 Priya: I am going to open a pottery studio in the old fire station.
6 Maya: That is huge! How are you paying for it?
7 Priya: My aunt left me some money, and the council gives a grant for empty buildings.
8 Maya: What does Arjun think?
9 Priya: He is worried about the pension, but he has offered to build all the shelves.
10 Maya: I nearly quit too, last autumn. My first month at Heron was miserable, because nobody
  had time to explain anything, and then I got a mentor and it all turned around.
11 Priya: I remember. Who was that again?
12 Maya: Kadri, from the security team.
13 Priya: The kiln arrives next month, second hand from a school in Derby.
14 Maya: Save me a place in the first class.
15 Priya: Only if you bring honey.
16 Maya: Deal.
# hike 2025-03-16T19:15
1 Tomas: How was the weekend?
2 Maya: I walked across the Viru bog yesterday, on snowshoes, with two people from work.
3 Maya: We saw an elk at dawn, standing in the mist about thirty metres away.
4 Tomas: Jealous. Did the knee hold up?
5 Maya: Mostly. It swelled a bit in the evening, so the physio wants me back on the exercises.
6 Tomas: I have signed up for something stupid, by the way.
7 Maya: How stupid?
8 Tomas: The Berlin marathon, in September.
9 Tomas: I have never run more than ten kilometres.
10 Maya: Why on earth?
11 Tomas: My brother had his stroke a year ago, and I want to raise money for the ward that
  looked after him. He is walking again, and says he will wait at the finish line.
12 Maya: That is not stupid at all. Send me the link.
13 Tomas: Biscuit comes on the short runs and sits down after a mile.
14 Maya: Sensible animal.
15 Tomas: Any news from the roof?
16 Maya: The quiet colony did not make it. I cried more than I expected to.
# wedding 2025-04-19T20:00
1 Ines: Mana, we have finally fixed a date!
2 Maya: Tell me! When?
3 Ines: The twenty-third of August.
4 Ines: At a vineyard outside Viseu, about eighty guests.
5 Maya: Wonderful. What do you need from me?
6 Ines: Would you play something while we walk in? Rui loves that tune from The Mission.
7 Maya: Gabriel's Oboe, of course. I would be honoured.
8 Ines: And please talk to Dad. He wants to give a speech of forty minutes about clocks.
9 Maya: I will try. Is the cake safe for me?
10 Ines: Lemon and almond. I told the baker twice about your allergy.
11 Maya: I will take the train down, so I need three days to get there.
12 Ines: You are mad. Duarte is carrying the rings, and he practises with two bottle tops.
13 Maya: Que saudades! Dá-lhe um beijinho meu.
14 Ines: Dou, sim. A avó pergunta sempre quando voltas para casa.
15 Maya: Where are you going afterwards?
16 Ines: The Azores, for ten days, to look at whales.
# studio 2025-05-17T16:45
1 Maya: So how was the opening?
2 Priya: Packed! The mayor came and dropped a teapot.
3 Priya: We sold forty mugs, and the Tuesday class is full until October.
4 Maya: And the kiln behaves?
5 Priya: It blew the fuses for the whole street two weeks ago. The electrician charged me six
  hundred pounds for a new circuit, which was all that I had put by for advertising.
6 Maya: Ouch. Do you miss the ward?
7 Priya: The people, yes. Not the alarm clock.
8 Maya: I caught a swarm on Thursday, in a lilac behind the library, so I have two hives again.
9 Priya: How do you even catch a swarm?
10 Maya: A cardboard box, a ladder and a firm shake.
11 Priya: You, on a ladder?
12 Maya: Kadri climbed. I gave instructions from the ground.
13 Priya: I have taken up running too, just around the park with Arjun.
14 Maya: Everyone is running! Tomas talks about nothing else.
15 Priya: Come and visit in the autumn. The spare room is painted yellow now.
16 Maya: I will look at trains.
# injury 2025-06-12T21:00
1 Tomas: Bad news from the doctor.
2 Maya: Oh no, what is it?
3 Tomas: A stress fracture in my right foot.
4 Tomas: Six weeks in a plastic boot.
5 Maya: Is Berlin off?
6 Tomas: They let me defer to next year. The sponsors have been kind, and nobody asked for
  their money back, so the ward still gets its four thousand euros.
7 Maya: I am so sorry. What will you do with yourself?
8 Tomas: Greta bought me a chess set, and I lose to her every evening.
9 Maya: My solo went well last Sunday, by the way. Not one squeak.
10 Tomas: I knew it! Is there a recording?
11 Maya: Only on my father's phone, and it is mostly his thumb.
12 Tomas: Who walks the dog now, you ask? The boy next door, for five euros a week.
13 Maya: I sold the Skoda, did I say? A student took it for nine hundred.
14 Tomas: That car was older than the student.
15 Maya: Rest that foot.
16 Tomas: Yes, boss.
# deploy 2025-06-03T09:00
1 user: The billing service falls over every night at about two. Where should I look?
2 assistant: A failure at a fixed hour usually points at a scheduled job. Check what cron runs
  then, whether it holds long transactions, and whether the connection pool fills up meanwhile.
3 user: The invoice export starts at two, and it opens one connection for each customer.
4 assistant: That would exhaust the pool. I recommend putting PgBouncer in front of the
  database, and making the export work through customers in batches of fifty.
5 user: We cannot add components before the audit in July.
6 assistant: Then batch the export and give it a small pool of its own, so that it can only
  starve itself. Add an alert on waiting connections too.
7 user: Good. I will do that tomorrow.
8 assistant: Shall I draft the change?
9 user: No thanks.
# dinner 2025-06-17T17:30
1 user: Four friends are coming on Saturday and one cannot have gluten. What could I cook?
2 assistant: Try a mushroom risotto with a fennel and orange salad, then baked apricots with
  honey. None of it has wheat, meat or nuts, and most can be prepared before they arrive.
3 user: I made risotto for them last time.
4 assistant: Then a chickpea and aubergine tagine with rice. It improves if made a day ahead.
5 user: Perfect. My oven is broken anyway, so it has to be on the hob.
6 assistant: Poach the apricots instead. For a drink, a dry Riesling suits the spices.
7 user: Remind me to borrow chairs from Olga.
8 assistant: I will.
"""

TEAM_CONVERSATIONS = """
# incident 2025-06-04T08:00
1 Kadri: Who was paged last night?
2 Maya: Me. The invoice export filled the pool again.
3 Kadri: The auditors come on 7 July, so write it up please.
4 Tomas Berg: I can review the change this afternoon.
5 Maya: Thanks, it is only forty lines.
"""

# Tool, arguments, and the result or, if it is text, the error.
TOOL_CALLS = [
    ("search_trains", {"from": "Tallinn", "to": "Viseu"}, {"changes": 7, "hours": 61}),
    ("search_trains", {"from": "Tallinn", "to": "Derby"}, "no route was found"),
    ("book_hotel", {"city": "Warsaw", "nights": 1}, "the card was declined"),
    ("book_hotel", {"city": "Warsaw", "nights": 1}, {"confirmation": "WX-88213"}),
    ("weather", {"city": "Tallinn"}, {"sky": "heavy rain", "celsius": 11}),
    ("weather", {"city": "Viseu"}, {"sky": "sunny", "celsius": 31}),
    ("run_sql", {"query": "select count(*) from invoices"}, {"rows": [[48211]]}),
    ("run_sql", {"query": "select * from pg_stat_activity"}, "ERR_CONN_4021: pool is full"),
    ("read_file", {"path": "deploy/billing/values.yaml"}, {"retries": 3, "pool": 20}),
    ("read_file", {"path": "deploy/values/billing.yaml"}, "no such file"),
    ("send_email", {"to": "kadri@example.com", "subject": "Incident report"}, {"sent": True}),
    ("add_event", {"title": "Orchestra rehearsal", "day": "Wednesday"}, {"clash": None}),
    ("convert", {"amount": 600, "from": "pounds", "to": "euros"}, {"amount": 702.5}),
    ("translate", {"text": "mesilane", "from": "Estonian"}, {"text": "bee"}),
    ("find_recipe", {"with": ["chickpeas", "aubergine"]}, {"title": "Tagine", "minutes": 50}),
    ("order", {"item": "cane for reeds", "quantity": 20}, "out of stock until August"),
]

FILES = {
    "KB/bees.md": """---
tags: [garden, bees]
date: 2025-05-20
level: 2
---
# Beekeeping

## Winter
Wrap each hive in cork, narrow the entrance against mice, and leave fifteen kilos of stores.

## Mites
Count varroa on the bottom board in August. Treat with oxalic acid when there is no brood.

## Swarms
A colony that builds queen cells is about to leave. Split it, or keep a box and a ladder ready.
""",
    "KB/reeds.md": """---
tags: [music]
date: 2025-01-05
level: 3
---
# Making oboe reeds

## Soaking
Leave the cane in warm water for twenty minutes before tying it.

## Scraping
If the pitch is flat, clip the tip. If it is hard to blow, thin the heart a little.
""",
    "runbooks/billing.md": """---
tags: [job]
date: 2025-06-05
level: 1
---
# Billing runbook

## The pool is full
ERR_CONN_4021 appears in the log. Stop the invoice export, and wait for connections to drain.

## Rolling back
Deploy the previous tag. Never undo a migration by hand.

## Restoring a backup
Create a new PostgreSQL instance from last night's snapshot, then point billing-api at it.
""",
    "Blog Posts/night-trains.md": """---
title: Across Europe asleep
tags: [travel]
date: 2024-03-20
---
A couchette costs about as much as a hostel, and you wake in another country.

## What to pack
Earplugs, a bottle of water, slippers, and a padlock for the bag.

## Carbon
The same journey by air emits roughly ten times as much.
""",
    "Blog Posts/cold-water.md": """---
tags: [sport]
date: 2025-02-02
---
# Swimming in winter

Go in slowly and breathe out. Stay no more minutes than the sea has degrees, and never go alone.
Afterwards dress from the top down and drink tea.
""",
    "recipes/tagine.md": """---
date: 2025-06-16
---
Fry onion with cumin and cinnamon. Add aubergine, chickpeas and tomatoes, and simmer for an hour.
""",
    "recipes/rabanadas.md": """---
tags: [food]
date: 2023-12-26
---
# Rabanadas da avó

Molhar o pão em leite e ovo, fritar, e polvilhar com açúcar e canela.
""",
}

ENTRIES = [
    ("basic_info", "name", "Maya Figueiredo"),
    ("basic_info", "languages", "Portuguese, English, some Estonian"),
    ("contact_info", "city", "Tallinn"),
    ("work", "title", "Platform engineer"),
    ("work", "company", "Heron Labs"),
    ("interest", "hobbies", "Beekeeping; sea swimming; climbing"),
    ("interest", "music", "Oboe; Sibelius; spiritual jazz"),
    ("health", "allergies", "Walnuts and pecans"),
]

# Date, mood, and the lines of the summary.
EVENTS = [
    ("2024-08-20", "tired", ["Moved to Tallinn", "The piano did not fit up the stairs"]),
    ("2024-09-02", "anxious", ["Started at Heron Labs", "Got lost on the way to the office"]),
    ("2025-03-15", "happy", ["Crossed a bog on snowshoes", "Saw an elk"]),
    ("2025-03-16", "sad", ["Lost a bee colony over the winter", "Has one hive on the roof"]),
    ("2025-05-15", "happy", ["Caught a swarm", "Has two hives on the roof"]),
    ("2025-06-08", "proud", ["Played the Sibelius solo", "Her father came to listen"]),
    ("2025-06-17", "calm", ["Planned a dinner for four friends", "The oven is broken"]),
]

# By kind of question: the method that answers it, and each question with its evidence.
QUESTIONS = {
    "paraphrased fact": (
        "search",
        {
            "which nuts are dangerous for her": "walnuts",
            "is she a vegetarian": "meat",
            "a herb that she dislikes": "coriander",
            "which instrument does she practise": "oboe",
            "does she make honey": "bees",
            "what does her dad do": "father",
            "any old injuries": "knee",
            "what medication is she on": "iron",
            "is she afraid of anything": "heights",
            "how does she like to travel": "trains, aisle",
            "has she been to Japan": "kyoto",
            "why was the message broker turned down": "queue",
            "when should I not schedule a call": "meetings",
            "how should replies be written": "style",
            "interest on the home loan": "mortgage",
            "what is she saving up for": "savings",
            "which book is she reading": "novel",
            "who are her relatives": "sister, father, nephew",
            "what exercise does she get": "swim, gym-new",
            "how is her eyesight": "glasses",
        },
    ),
    "changed fact": (
        "search",
        {
            "what does she drive": "car-new",
            "what did she drive before": "car-old",
            "what does she drink in the morning": "tea",
            "what did she use to drink in the morning": "coffee",
            "when is the climbing class": "gym-new",
            "when was the climbing class originally": "gym-old",
            "what does she write code in": "editor-new",
            "where does she live": "city",
            "who is her employer": "employer",
        },
    ),
    "exact term": (
        "search",
        {
            "ERR_CONN_4021": "timeout",
            "ERR_CONN_4012": "timeout-2",
            "values.yaml": "config",
            "2.5.0": "version",
            "Duarte": "nephew",
            "pao de lo": "pt",
            "Zurich": "de",
            "цветов": "ru",
            "豆腐": "zh",
            "温泉": "ja",
            "ส้มตำ": "th",
            "सितार": "hi",
        },
    ),
    "said in a conversation": (
        "search_messages",
        {
            "Where did Tomas get his pet?": "puppy-2",
            "What has the dog chewed?": "puppy-6",
            "How did Maya protect her bees from frost?": "puppy-11",
            "Which composer is Maya practising?": "puppy-13",
            "Why did Priya leave nursing?": "career-3, career-4",
            "What business did Priya start?": "career-5",
            "What wildlife has Maya seen?": "hike-3",
            "Why is Tomas running a marathon?": "hike-11",
            "Did all of Maya's bees survive?": "hike-16",
            "Where will Ines get married?": "wedding-4",
            "What is the nephew's job at the ceremony?": "wedding-12",
            "What unexpected cost did Priya have?": "studio-5",
            "How much did Tomas raise for charity?": "injury-6",
            "What game does Tomas play with Greta?": "injury-8",
            "Who bought Maya's old car?": "injury-13",
            "What did you recommend for the database connections?": "deploy-4, deploy-6",
            "Which kitchen appliance of mine does not work?": "dinner-5",
            "Which wine did you suggest?": "dinner-6",
            "Who has taken up running?": "hike-8, studio-13",
        },
    ),
    "answer to a question": (
        "search_messages",
        {
            "What is the name of Tomas's puppy?": "puppy-4",
            "What breed is Tomas's puppy?": "puppy-5",
            "How is Greta taking the new dog?": "puppy-8",
            "How is Priya paying for the studio?": "career-7",
            "What does Arjun think of the plan?": "career-9",
            "Who was Maya's mentor?": "career-12",
            "What stupid thing did Tomas sign up for?": "hike-8",
            "What date did Ines fix?": "wedding-3",
            "What flavour is the cake?": "wedding-10",
            "Where is Ines going on honeymoon?": "wedding-16",
            "How did Priya's opening go?": "studio-2, studio-3",
            "How did Maya catch the swarm?": "studio-10",
            "What was the bad news from Tomas's doctor?": "injury-3, injury-4",
        },
    ),
    "dated": (
        "recall",
        {
            "What did Maya do on 15 March 2025?": "hike-2",
            "What did Priya do on 21 February?": "career-3",
            "What was Tomas's news in January?": "puppy-2",
            "What was Tomas's news last week?": "injury-3",
            "How were the hives in May?": "studio-8",
            "What was repaired yesterday?": "locksmith",
            "What did she send on 9 June?": "parcel",
            "What is happening on 12 July?": "concert",
            "What did she decide in October 2024?": "database",
            "Where did she go in April 2024?": "kyoto",
            "What went wrong at work two weeks ago?": "deploy-1",
        },
    ),
    "tool call": (
        "search_tool_calls",
        {
            "a payment that failed": "call-2",
            "the reservation number": "call-3",
            "do I need an umbrella": "call-4",
            "how many bills are there": "call-6",
            "the message to Kadri": "call-10",
            "currency exchange": "call-12",
            "something that was sold out": "call-15",
            "how long is the rail journey to Portugal": "call-0",
        },
    ),
    "note": (
        "search_files",
        {
            "getting rid of parasites": "KB/bees.md",
            "my instrument sounds too low": "KB/reeds.md",
            "how to revert a bad release": "runbooks/billing.md",
            "is flying worse for the climate": "Blog Posts/night-trains.md",
            "staying safe in an icy lake": "Blog Posts/cold-water.md",
            "a Moroccan stew": "recipes/tagine.md",
            "grandmother's French toast": "recipes/rabanadas.md",
        },
    ),
}


def load(client):
    """Stores it all, and returns Maya's scope and her team's once everything is embedded."""
    maya, team = client.scope("maya", "assistant"), client.scope("team", "assistant")
    for scope, memories, conversations in (
        (maya, MEMORIES, CONVERSATIONS),
        (team, TEAM_MEMORIES, TEAM_CONVERSATIONS),
    ):
        _remember(scope, memories)
        _converse(scope, conversations)
    _log_tool_calls(maya)
    # Only an import can give entries and events their ids and times.
    imported = client.import_records(ParseDict(record, Record()) for record in _profile())
    assert {result.outcome for result in imported.results} == {"added"}, imported
    client.add_workspace(name=WORKSPACE)
    client.push_files(WORKSPACE, FILES)
    eventually(lambda: not client.health().embedder.pending_count)
    return maya, team


def name_of(record):
    """A passage goes by its place, which says more than its id."""
    return f"{record.path}:{record.start_line}" if hasattr(record, "path") else record.id


def _remember(scope, table):
    rows = [line.split(" | ") for line in table.strip().splitlines()]
    names = [row[0] for row in rows]
    for name, day, bank, category, tags, content in rows:
        scope.remember(
            content,
            id=name,
            key=name if names.count(name) > 1 else None,
            event_time=f"{day}T12:00Z",
            bank=bank,
            category=category,
            tags=tags.split(","),
            **MORE_FIELDS.get(name, {}),
        )


def _converse(scope, script):
    for block in script.replace("\n  ", " ").split("\n# ")[1:]:
        heading, *turns = block.splitlines()
        conversation, start = heading.split()
        messages = []
        for turn in turns:
            label, content = turn.split(": ", 1)
            number, who = label.split(" ", 1)
            is_role = who in ("user", "assistant")
            messages.append(
                {
                    "id": f"{conversation}-{number}",
                    "role": who if is_role else "user",
                    "speaker": None if is_role else who,
                    "content": content,
                    "event_time": datetime.fromisoformat(f"{start}Z")
                    + timedelta(minutes=int(number)),
                    "metadata": {"turn": int(number)},
                }
            )
        scope.add_messages(conversation, messages)


def _log_tool_calls(scope):
    for number, (tool, arguments, outcome) in enumerate(TOOL_CALLS):
        scope.log_tool_call(
            tool,
            arguments,
            **{"error" if isinstance(outcome, str) else "result": outcome},
            id=f"call-{number}",
            conversation_id="deploy" if tool in ("run_sql", "read_file") else None,
            event_time=datetime(2025, 6, 1 + number, 11, tzinfo=UTC),
        )


def _profile():
    def record(kind, name, day, second=0, **fields):
        stored = ["create_time"] if kind == "gist" else ["create_time", "update_time"]
        fields |= dict.fromkeys(stored, f"{day}T13:00:{second:02}Z")
        fields["event_time"] = f"{day}T12:00:00Z"
        return {"scope": {"user_id": "maya", "model_id": "assistant"}, kind: {"id": name, **fields}}

    for day, (topic, sub_topic, content) in enumerate(ENTRIES, 1):
        fields = {"topic": topic, "sub_topic": sub_topic, "content": content}
        yield record("entry", f"entry-{sub_topic}", f"2025-05-{day:02}", **fields)
    for number, (day, mood, lines) in enumerate(EVENTS):
        event, tags = f"event-{number}", [{"name": "mood", "value": mood}]
        summary = "\n".join(f"- {line}" for line in lines)
        yield record("event", event, day, summary=summary, tags=tags)
        for at, line in enumerate(lines):
            yield record("gist", f"{event}.{at}", day, at, event_id=event, content=line, tags=tags)
