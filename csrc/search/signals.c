/* The signals. Each is one feature of a record on the short list, and has one weight.
 *
 * To add one, write it here and in its twin, tests/reference/ranking/features.py, and run
 * bench/quality/fit.py, which finds the weights. docs/search.md describes each. */
#include "search/steps.h"

#define FEATURE(name) static double name(const mg_short_list *list, const mg_candidate *it)

#define DAY (INT64_C(86400) * 1000000)
#define HALF_AS_FRESH 30.0 /* days */
enum { SHORT_TURN = 15, LONG_REPLY = 200, LONGEST_REPLY = 4000 }; /* bytes */

/* planner.py reads these cues only for a search of messages, or one with history. */
static bool asks(const mg_short_list *list, unsigned cue) { return list->search->asks & cue; }

/* Of any record. */

FEATURE(rrf) { return it->rrf; }
FEATURE(keyword) { return it->keyword; }
FEATURE(meaning) { return it->meaning; }
FEATURE(overlap) { return it->keyword * it->meaning; }
FEATURE(from_the_time) { return mg_higher(it->said_within, it->speaks_of); }
FEATURE(mentioned_dates) { return it->speaks_of; }

FEATURE(related_words) {
    float sum = 0;
    for (size_t word = 0; word < list->search->word_count; word++) sum += it->words[word];
    return sum;
}

/* How well it matches the earlier turns, times one sign that the query leans on them. */

FEATURE(history_short) { return it->history / fmax((double)list->search->term_count, 1); }
FEATURE(history_pronoun) { return it->history * asks(list, MG_ASKS_FOLLOWS_ON); }
FEATURE(history_unanswered) { return it->history * list->doubt; }

/* Of messages. */

FEATURE(speaker) { return it->is_named; }
FEATURE(role) { return it->is_assistant == asks(list, MG_ASKS_OF_THE_ASSISTANT); }
FEATURE(opening) { return it->is_opening; }
FEATURE(first_person) { return !!(it->says & MG_SAYS_FIRST_PERSON); }
FEATURE(when) { return asks(list, MG_ASKS_WHEN) && it->says & MG_SAYS_TIME; }
FEATURE(amount) { return asks(list, MG_ASKS_AMOUNT) && it->says & MG_SAYS_NUMBER; }
FEATURE(conversation_keyword) { return it->conversation->keyword; }
FEATURE(conversation_meaning) { return it->conversation->meaning; }

/* Evidence that takes several turns is mostly spread over several conversations. */
FEATURE(conversation_crowding) { return logf(1 + (float)it->conversation->rrf); }

/* How much of the query is in this message and all that it is linked to, taken together. */
FEATURE(neighbours_words) {
    const mg_candidate *linked[] = {it->earlier, it->before, it->after, it->later, it->question};
    float sum = 0;
    for (size_t word = 0; word < list->search->word_count; word++) {
        float share = it->words[word];
        for (size_t at = 0; at < sizeof linked / sizeof *linked; at++)
            share = mg_higher(share, linked[at]->words[word]);
        sum += share;
    }
    return sum;
}

FEATURE(neighbours_meaning) { return it->earlier->meaning + it->before->meaning + it->after->meaning; }

/* How much better the question that it answers matches than it does itself. */
FEATURE(bursts) {
    const float gain = (it->question->keyword + it->question->meaning) - (it->keyword + it->meaning);
    const float substance = it->length < SHORT_TURN ? it->length / SHORT_TURN : 1; /* "Well" has none */
    return substance * mg_higher(gain, 0);
}

/* An assistant's long reply has a little of everything. */
FEATURE(long_reply) {
    if (!it->is_assistant || it->length <= LONG_REPLY) return 0;
    return logf(fminf(it->length, LONGEST_REPLY) / LONG_REPLY);
}

FEATURE(freshness) {
    if (list->search->period_count || asks(list, MG_ASKS_OF_THE_PAST)) return 0;
    const int64_t days = (list->search->reference_time - it->time) / DAY;
    return HALF_AS_FRESH / (HALF_AS_FRESH + (days > 0 ? days : 0));
}

const mg_signal mg_signals[] = {
    {"rrf", rrf, MG_OF_ANY_RECORD, "", ""},
    {"keyword", keyword, MG_OF_ANY_RECORD, "keyword", ""},
    {"meaning", meaning, MG_OF_ANY_RECORD, "meaning", ""},
    {"overlap", overlap, MG_OF_ANY_RECORD, "both", ""},
    {"related_words", related_words, MG_OF_ANY_RECORD, "keyword", ""},
    {"time", from_the_time, MG_OF_ANY_RECORD, "", ""},
    {"mentioned_dates", mentioned_dates, MG_OF_ANY_RECORD, "", ""},
    {"history_short", history_short, MG_OF_HISTORY, "", "history"},
    {"history_pronoun", history_pronoun, MG_OF_HISTORY, "", "history"},
    {"history_unanswered", history_unanswered, MG_OF_HISTORY, "", "history"},
    {"speaker", speaker, MG_OF_MESSAGES, "", ""},
    {"role", role, MG_OF_MESSAGES, "", ""},
    {"neighbours_words", neighbours_words, MG_OF_MESSAGES, "keyword", "neighbours"},
    {"neighbours_meaning", neighbours_meaning, MG_OF_MESSAGES, "meaning", "neighbours"},
    {"bursts", bursts, MG_OF_MESSAGES, "", ""},
    {"conversation_keyword", conversation_keyword, MG_OF_MESSAGES, "keyword", "conversation"},
    {"conversation_meaning", conversation_meaning, MG_OF_MESSAGES, "meaning", "conversation"},
    {"conversation_crowding", conversation_crowding, MG_OF_MESSAGES, "", "conversation"},
    {"length", long_reply, MG_OF_MESSAGES, "", ""},
    {"opening", opening, MG_OF_MESSAGES, "", ""},
    {"first_person", first_person, MG_OF_MESSAGES, "", ""},
    {"when", when, MG_OF_MESSAGES, "", ""},
    {"amount", amount, MG_OF_MESSAGES, "", ""},
    {"freshness", freshness, MG_OF_MESSAGES, "", ""},
};
const size_t mg_signal_count = sizeof mg_signals / sizeof *mg_signals;
