/* The linear model: each signal's part in a score is its feature times its weight. */
#include "search/steps.h"

static double part_of(const mg_short_list *list, const mg_candidate *one, size_t signal,
                      const double *weights) {
    const bool applies = one->conversation || mg_signals[signal].subject != MG_OF_MESSAGES;
    return applies && weights[signal] ? weights[signal] * mg_signals[signal].feature(list, one) : 0;
}

static const double *weights_for(const mg_short_list *list, const mg_candidate *one) {
    return one->conversation ? list->search->message_weights : list->search->other_weights;
}

/* The two sets of weights have no common zero. So the best message is given the score that the
 * best of them would have as any other record, and the rest keep their distance from it. */
static void level_kinds(mg_short_list *list) {
    mg_candidate *const first = list->candidates, *const end = first + list->ids.count;
    double as_message = -INFINITY, as_other = -INFINITY;
    for (const mg_candidate *one = first; one < end; one++) {
        if (!one->conversation) continue;
        double score = 0;
        for (size_t signal = 0; signal < mg_signal_count; signal++)
            score += part_of(list, one, signal, list->search->other_weights);
        as_other = fmax(as_other, score);
        as_message = fmax(as_message, one->hit.score);
    }
    for (mg_candidate *one = first; one < end; one++)
        if (one->conversation) one->hit.score += one->hit.kind_part = as_other - as_message;
}

void mg_score_by_signals(mg_short_list *list) {
    mg_candidate *const first = list->candidates, *const end = first + list->ids.count;
    size_t messages = 0;
    for (const mg_candidate *one = first; one < end; one++) messages += one->conversation != NULL;
    /* Signal by signal, so that the CPU can foresee which feature is called next. */
    for (size_t signal = 0; signal < mg_signal_count; signal++) {
        if (!messages && mg_signals[signal].subject == MG_OF_MESSAGES) continue;
        for (mg_candidate *one = first; one < end; one++)
            one->hit.score += part_of(list, one, signal, weights_for(list, one));
    }
    if (messages && messages < list->ids.count) level_kinds(list);
}

const double *mg_parts_of(mg_work *work, const mg_short_list *list, const mg_candidate *one) {
    double *parts = mg_take(work, mg_signal_count, double);
    for (size_t signal = 0; signal < mg_signal_count; signal++)
        parts[signal] = part_of(list, one, signal, weights_for(list, one));
    return parts;
}
