/* The keyword ranker. It scores a window of rows at a time, term by term, and skips the windows
 * in which no term occurs. */
#include "search/steps.h"

static mg_cursor cursor_of(const mg_keywords *keywords, uint64_t key, float factor) {
    if (!keywords->lists) return (mg_cursor){0};
    const mg_posting_list *list =
        &keywords->lists[mg_place_of(keywords->lists, keywords->list_capacity, key)];
    if (!list->key || !list->size) return (mg_cursor){0};
    return (mg_cursor){list->items, list->items + list->size, factor};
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
    return scorer;
}

static inline float score_of(const mg_scorer *scorer, float factor, mg_posting posting) {
    const uint32_t length = scorer->keywords->lengths[posting.row];
    const float count = (float)posting.count;
    return length ? factor * count / (count + scorer->base + scorer->slope * (length - 1)) : 0;
}

static inline void add_to(mg_window *window, size_t place, float score) {
    window->scores[place] += score;
    window->is_scored[place / 64] |= UINT64_C(1) << place % 64;
}

/* Adds to the scores of the window that begins at this row, which no cursor is before. */
void mg_score_window(mg_scorer *scorer, size_t start, mg_window *window) {
    const mg_scorer own = *scorer; /* a copy, which the compiler can keep in registers */
    for (size_t at = 0; at < own.cursor_count; at++) {
        mg_cursor cursor = own.cursors[at];
        for (; cursor.at < cursor.end && cursor.at->row - start < MG_WINDOW; cursor.at++)
            add_to(window, cursor.at->row - start, score_of(&own, cursor.factor, *cursor.at));
        own.cursors[at] = cursor;
    }
    mg_numbers *rows = &scorer->favoured;
    for (; rows->count && (size_t)*rows->items - start < MG_WINDOW; rows->count--)
        add_to(window, (size_t)*rows->items++ - start, *scorer->favours++);
}

static size_t next_row(const mg_scorer *scorer) {
    size_t row = scorer->favoured.count ? (size_t)*scorer->favoured.items : SIZE_MAX;
    for (size_t at = 0; at < scorer->cursor_count; at++)
        if (scorer->cursors[at].at < scorer->cursors[at].end)
            row = mg_smaller(row, scorer->cursors[at].at->row);
    return row;
}

void mg_offer_keywords(mg_work *work, size_t table, mg_scorer scorer, mg_best *best) {
    mg_window window = {0};
    for (size_t start; (start = next_row(&scorer)) != SIZE_MAX;) {
        mg_score_window(&scorer, start, &window);
        for (size_t word = 0; word < MG_WINDOW / 64; word++) {
            for (uint64_t bits = window.is_scored[word]; bits; bits &= bits - 1) {
                const size_t place = 64 * word + (size_t)__builtin_ctzll(bits);
                const float score = window.scores[place];
                if (score > 0) mg_offer(work, best, mg_id_of(table, start + place), score);
                window.scores[place] = 0;
            }
            window.is_scored[word] = 0;
        }
    }
}

/* Moves both on to the next row that they share, if there is one. Either may be far the longer. */
static bool meet(mg_cursor *cursor, mg_numbers ids, size_t *place) {
    while (cursor->at != cursor->end && *place < ids.count) {
        const size_t wanted = mg_row(ids.items[*place]);
        if (cursor->at->row == wanted) return true;
        if (cursor->at->row > wanted) {
            const mg_numbers rest = {ids.items + *place, ids.count - *place};
            *place += mg_first_from(rest, mg_id_of(mg_table_number(*ids.items), cursor->at->row));
            continue;
        }
        for (ptrdiff_t step = 1; step;) { /* in steps that double, and then halve */
            const bool is_before = step < cursor->end - cursor->at && cursor->at[step].row < wanted;
            cursor->at += is_before ? step : 0;
            step = is_before ? 2 * step : step / 2;
        }
        cursor->at++;
    }
    return false;
}

/* Adds to the scores of some rising records of the scorer's table. */
void mg_score_rows(mg_scorer scorer, mg_numbers ids, float *scores) {
    for (size_t at = 0; at < scorer.cursor_count; at++) {
        mg_cursor cursor = scorer.cursors[at];
        for (size_t place = 0; meet(&cursor, ids, &place); place++)
            scores[place] += score_of(&scorer, cursor.factor, *cursor.at++);
    }
    for (size_t place = 0; scorer.favoured.count && place < ids.count; place++) {
        const int64_t row = (int64_t)mg_row(ids.items[place]);
        if (mg_among(scorer.favoured, row))
            scores[place] += scorer.favours[mg_first_from(scorer.favoured, row)];
    }
}

/* Raises each of them to the likeness of each of the word's terms that it holds. */
void mg_cover(const mg_keywords *keywords, mg_terms word, mg_numbers ids, float *likenesses) {
    for (size_t at = 0; at < word.count; at++) {
        mg_cursor cursor = cursor_of(keywords, word.items[at].key, (float)word.items[at].share);
        for (size_t place = 0; meet(&cursor, ids, &place); place++, cursor.at++)
            likenesses[place] = mg_higher(likenesses[place], cursor.factor);
    }
}
