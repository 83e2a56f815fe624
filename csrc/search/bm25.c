/* The keyword ranker. It scores a window of rows at a time, term by term, and skips the windows
 * in which no term occurs that could bring a row among the best. */
#include <stdlib.h>

#include "search/steps.h"

#define ROUNDING 1.001f /* more than the order of a sum can change it by */
#define AHEAD 16        /* postings, whose rows' lengths are asked for early */

static mg_cursor cursor_of(const mg_keywords *keywords, uint64_t key, float factor) {
    if (!keywords->lists) return (mg_cursor){0};
    const mg_posting_list *list =
        &keywords->lists[mg_place_of(keywords->lists, keywords->list_capacity, key)];
    if (!list->key || !list->size) return (mg_cursor){0};
    return (mg_cursor){list->items, list->items + list->size, factor};
}

/* Each term misses every cache twice: for its place in the table, and then for its postings. */
void mg_prefetch_terms(const mg_search *search, const mg_keywords *keywords) {
    if (!keywords->lists || !search->word_count) return;
    const mg_terms *const end = search->words + search->word_count;
    for (const mg_terms *word = search->words; word < end; word++)
        for (size_t at = 0; at < word->count; at++)
            mg_prefetch(keywords->lists + mg_home_of(keywords->list_capacity, word->items[at].key));
    for (const mg_terms *word = search->words; word < end; word++)
        for (size_t at = 0; at < word->count; at++)
            mg_prefetch(cursor_of(keywords, word->items[at].key, 0).at);
}

static size_t holders_of(const mg_keywords *keywords, uint64_t key) {
    mg_cursor cursor = cursor_of(keywords, key, 0);
    if (!keywords->has_deletes) return cursor.at ? (size_t)(cursor.end - cursor.at) : 0;
    size_t live = 0;
    for (; cursor.at != cursor.end; cursor.at++) live += keywords->lengths[cursor.at->row] != 0;
    return live;
}

/* Lucene's IDF, over all the tables together so that their scores compare. */
const double *mg_rarities(mg_work *work, mg_terms terms) {
    const mg_search *search = work->search;
    double *rarities = mg_take(work, terms.count, double);
    for (size_t term = 0; term < terms.count; term++) {
        double total = 0, holders = 0;
        for (size_t at = 0; at < search->table_count; at++) {
            total += search->tables[at].keywords.live_count;
            holders += holders_of(&search->tables[at].keywords, terms.items[term].key);
        }
        holders = fmax(holders, 1);
        rarities[term] = log(1 + (fmax(total, 1) - holders + 0.5) / (holders + 0.5));
    }
    return rarities;
}

static double average_length(const mg_search *search) {
    double terms = 0, records = 0;
    for (size_t at = 0; at < search->table_count; at++) {
        terms += search->tables[at].keywords.total_length;
        records += search->tables[at].keywords.live_count;
    }
    return terms ? terms / records : 1;
}

static bool is_name(const mg_keywords *keywords, uint64_t key) {
    for (size_t at = 0; at < keywords->name_count; at++)
        if (keywords->names[at] == key) return true;
    return false;
}

static int weightiest_first(const void *one, const void *other) {
    const mg_cursor *a = one, *b = other;
    return (a->factor < b->factor) - (a->factor > b->factor);
}

mg_scorer mg_scorer_new(mg_work *work, size_t table, mg_probe probe, const double *rarities) {
    const mg_search *search = work->search;
    const mg_keywords *keywords = &search->tables[table].keywords;
    const mg_terms terms = probe == MG_QUERY ? search->terms : search->history_terms;
    mg_scorer scorer = {
        .keywords = keywords,
        .cursors = mg_take(work, terms.count, mg_cursor),
        .favoured = probe == MG_QUERY ? keywords->favoured : (mg_numbers){0},
        .favours = keywords->favours,
        .base = (float)(search->k1 * (1 - search->b)),
        .slope = (float)(search->k1 * search->b / average_length(search)),
    };
    /* In a conversation a name mostly appears in what others say to that person, so a name that
     * the speaker signal has taken up is no keyword there, unless the query has no other. */
    const bool drops_names = probe == MG_QUERY && keywords->name_count < terms.count;
    for (size_t at = 0; at < terms.count; at++) {
        const mg_term term = terms.items[at];
        float factor = (float)(rarities[at] * term.share * (search->k1 + 1));
        mg_cursor cursor = cursor_of(keywords, term.key, factor);
        if (cursor.at && !(drops_names && is_name(keywords, term.key)))
            scorer.cursors[scorer.cursor_count++] = cursor;
    }
    qsort(scorer.cursors, scorer.cursor_count, sizeof(mg_cursor), weightiest_first);
    return scorer;
}

static inline float score_of(const mg_scorer *scorer, float factor, mg_posting posting) {
    const uint32_t length = scorer->keywords->lengths[posting.row];
    const float count = (float)posting.count;
    return length ? factor * count / (count + scorer->base + scorer->slope * (length - 1)) : 0;
}

/* A window reads too little of each list for the CPU to see that more will follow. */
static inline void prefetch_postings(mg_cursor cursor) {
    mg_prefetch((const void *)((uintptr_t)cursor.at + 4 * AHEAD * sizeof(mg_posting)));
}

static inline void add_to(mg_window *window, size_t place, float score) {
    window->scores[place] += score;
    window->is_scored[place / 64] |= UINT64_C(1) << place % 64;
}

/* Adds to the scores of the window that begins at this row, which no cursor is before. */
void mg_score_window(mg_scorer *scorer, size_t start, mg_window *window) {
    mg_numbers *rows = &scorer->favoured;
    for (; rows->count && (size_t)*rows->items - start < MG_WINDOW; rows->count--)
        add_to(window, (size_t)*rows->items++ - start, *scorer->favours++);
    const mg_scorer own = *scorer; /* a copy, which the compiler can keep in registers */
    for (size_t at = 0; at < own.cursor_count; at++) {
        mg_cursor cursor = own.cursors[at];
        for (; cursor.at < cursor.end && cursor.at->row - start < MG_WINDOW; cursor.at++) {
            if (cursor.end - cursor.at > AHEAD)
                mg_prefetch(own.keywords->lengths + cursor.at[AHEAD].row);
            prefetch_postings(cursor);
            add_to(window, cursor.at->row - start, score_of(&own, cursor.factor, *cursor.at));
        }
        own.cursors[at] = cursor;
    }
}

/* Adds a term only to those rows of the window that already have a score. */
static void top_up(const mg_scorer *scorer, mg_cursor *term, size_t start, mg_window *window) {
    mg_cursor cursor = *term;
    for (; cursor.at < cursor.end && cursor.at->row < start + MG_WINDOW; cursor.at++) {
        const size_t place = cursor.at->row - start; /* it wraps around for an earlier row */
        prefetch_postings(cursor);
        if (place < MG_WINDOW && window->is_scored[place / 64] >> place % 64 & 1)
            window->scores[place] += score_of(scorer, cursor.factor, *cursor.at);
    }
    *term = cursor;
}

static size_t next_row(const mg_scorer *scorer) {
    size_t row = scorer->favoured.count ? (size_t)*scorer->favoured.items : SIZE_MAX;
    for (size_t at = 0; at < scorer->cursor_count; at++)
        if (scorer->cursors[at].at < scorer->cursors[at].end)
            row = mg_smaller(row, scorer->cursors[at].at->row);
    return row;
}

/* No term adds more than its factor. Once the bar is above the sum of the lightest terms' factors,
 * a row that has only those cannot reach it, so they no longer bring rows in. This is MaxScore. */
static void offer_keywords(const mg_work *work, size_t table, mg_scorer scorer, mg_best *best) {
    mg_window window = {0};
    const size_t terms = scorer.cursor_count;
    float lightest = 0; /* summed over the terms that the scorer has given up */
    for (size_t start; (start = next_row(&scorer)) != SIZE_MAX;) {
        mg_score_window(&scorer, start, &window);
        for (size_t at = scorer.cursor_count; at < terms; at++)
            top_up(&scorer, &scorer.cursors[at], start, &window);
        for (size_t word = 0; word < MG_WINDOW / 64; word++) {
            for (uint64_t bits = window.is_scored[word]; bits; bits &= bits - 1) {
                const size_t place = 64 * word + (size_t)__builtin_ctzll(bits);
                const float score = window.scores[place];
                if (score > 0) mg_offer(work, best, mg_id_of(table, start + place), score);
                window.scores[place] = 0;
            }
            window.is_scored[word] = 0;
        }
        for (; scorer.cursor_count; scorer.cursor_count--) {
            const float with_next = lightest + scorer.cursors[scorer.cursor_count - 1].factor;
            if (with_next * ROUNDING >= best->bar) break;
            lightest = with_next;
        }
    }
}

typedef struct {
    size_t table;
    mg_scorer scorer;
    mg_best *best;
} offering;

static void run_offering(const mg_work *work, void *job) {
    const offering *own = job;
    mg_best best = *own->best; /* which shares a cache line with lists that the caller writes to */
    offer_keywords(work, own->table, own->scorer, &best);
    *own->best = best;
}

void mg_offer_keywords(mg_work *work, size_t table, mg_scorer scorer, mg_best *best) {
    offering *job = mg_take(work, 1, offering);
    *job = (offering){table, scorer, best};
    mg_add_task(work, run_offering, job);
}

typedef struct {
    const mg_posting *posting;
    size_t place; /* of its record, among those that were asked about */
} meeting;

enum { SIEVE_BITS = 1 << 13, SIFTED_PER_RECORD = 8 };

/* Some rising records of one table, whose postings are sought for one term after another. */
typedef struct {
    mg_numbers ids;
    meeting *found;
    uint64_t sieve[SIEVE_BITS / 64]; /* a bit for the low digits of each of their rows */
} sought;

static void seek(mg_work *work, mg_numbers ids, sought *records) {
    *records = (sought){.ids = ids, .found = mg_take(work, ids.count, meeting)};
    for (size_t at = 0; at < ids.count; at++)
        records->sieve[ids.items[at] % SIEVE_BITS / 64] |= UINT64_C(1) << ids.items[at] % 64;
}

/* Finds their postings, and returns how many. A short list of postings is sifted. A long one is
 * searched for each record, with no branch to guess wrong. */
static size_t meet(mg_cursor cursor, const sought *records) {
    const mg_numbers ids = records->ids;
    meeting *found = records->found;
    if (!cursor.at || !ids.count) return 0;
    size_t count = 0, left = (size_t)(cursor.end - cursor.at);
    if (left < SIFTED_PER_RECORD * ids.count) {
        for (; cursor.at < cursor.end; cursor.at++) {
            const uint32_t row = cursor.at->row;
            if (!(records->sieve[row % SIEVE_BITS / 64] >> row % 64 & 1)) continue;
            const mg_id id = mg_id_of(mg_table_number(*ids.items), row);
            const size_t place = mg_first_from(ids, id);
            if (place < ids.count && ids.items[place] == id) found[count++] = (meeting){cursor.at, place};
        }
        return count;
    }
    for (size_t at = 0; at < ids.count; at++) found[at] = (meeting){cursor.at, at};
    for (size_t half; (half = left / 2); left -= half) /* in step, so that their misses overlap */
        for (size_t at = 0; at < ids.count; at++)
            found[at].posting += half * (found[at].posting[half].row <= mg_row(ids.items[at]));
    for (size_t at = 0; at < ids.count; at++) {
        found[count] = found[at];
        count += found[at].posting->row == mg_row(ids.items[at]);
    }
    return count;
}

/* Adds to the scores of some rising records of the scorer's table, in the order of a window. */
void mg_score_rows(mg_work *work, mg_scorer scorer, mg_numbers ids, float *scores) {
    for (size_t place = 0; scorer.favoured.count && place < ids.count; place++) {
        const int64_t row = (int64_t)mg_row(ids.items[place]);
        if (mg_among(scorer.favoured, row))
            scores[place] += scorer.favours[mg_first_from(scorer.favoured, row)];
    }
    sought records;
    seek(work, ids, &records);
    const meeting *found = records.found;
    for (size_t term = 0; term < scorer.cursor_count; term++) {
        const mg_cursor cursor = scorer.cursors[term];
        for (size_t at = meet(cursor, &records); at--;)
            scores[found[at].place] += score_of(&scorer, cursor.factor, *found[at].posting);
    }
}

typedef struct {
    const mg_keywords *keywords;
    mg_terms word;
    float *likenesses;
    sought records;
} covering;

static void cover(const mg_work *work, void *job) {
    (void)work;
    const covering *own = job;
    const meeting *found = own->records.found;
    float *likenesses = own->likenesses;
    for (const mg_term *term = own->word.items; term < own->word.items + own->word.count; term++) {
        const mg_cursor cursor = cursor_of(own->keywords, term->key, (float)term->share);
        for (size_t at = meet(cursor, &own->records); at--;)
            likenesses[found[at].place] = mg_higher(likenesses[found[at].place], cursor.factor);
    }
}

/* Raises each of them to the likeness of each of the word's terms that it holds. */
void mg_cover(mg_work *work, size_t table, mg_terms word, mg_numbers ids, float *likenesses) {
    covering *job = mg_take(work, 1, covering);
    job->keywords = &work->search->tables[table].keywords;
    job->word = word, job->likenesses = likenesses;
    seek(work, ids, &job->records);
    mg_add_task(work, cover, job);
}
