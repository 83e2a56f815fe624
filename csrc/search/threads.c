/* Tells each message on the short list what it is, and links it to those around it. */
#include "search/steps.h"

mg_id mg_linked(const mg_work *work, mg_id id, int link) {
    if (id < 0) return -1;
    const mg_threads *threads = &mg_table_of(work, id)->threads;
    const int32_t row = mg_row(id) < threads->rows ? threads->links[MG_LINKS * mg_row(id) + link] : -1;
    return row < 0 ? -1 : mg_id_of(mg_table_number(id), (size_t)row);
}

/* A hash table of the conversations on the list, with linear probing. It is at most half full. */
typedef struct {
    mg_id key; /* the table and the conversation's code, plus one; zero in a free place */
    mg_conversation conversation;
} place;

static mg_conversation *conversation_of(place *places, size_t room, mg_id key) {
    size_t at = (size_t)((uint64_t)key * UINT64_C(0x9E3779B97F4A7C15) >> 32) & (room - 1);
    while (places[at].key && places[at].key != key) at = (at + 1) & (room - 1);
    places[at].key = key;
    return &places[at].conversation;
}

static const mg_candidate *on_list(const mg_short_list *list, const mg_candidate *from, mg_id id,
                                   const mg_candidate *nobody) {
    if (id < 0) return nobody;
    /* Turns are mostly stored in their order, and then neighbours lie together on the list. */
    const size_t guess = (size_t)(from - list->candidates) + (size_t)(id - from->hit.id);
    if (guess < list->ids.count && list->ids.items[guess] == id) return &list->candidates[guess];
    const mg_candidate *found = mg_find_candidate(list, id);
    return found ? found : nobody;
}

/* What is known of a message lies in six arrays, and each would miss the cache in its turn. */
static void prefetch_message(const mg_work *work, mg_id id) {
    const mg_threads *threads = &mg_table_of(work, id)->threads;
    const size_t row = mg_row(id);
    if (row >= threads->rows) return;
    mg_prefetch(threads->says + row);
    mg_prefetch(threads->lengths + row);
    mg_prefetch(threads->is_assistant + row);
    mg_prefetch(threads->voices + row);
    mg_prefetch(threads->conversations + row);
    mg_prefetch(threads->links + MG_LINKS * row);
}

void mg_link_messages(mg_work *work, mg_short_list *list) {
    for (size_t at = 0; at < list->ids.count; at++) prefetch_message(work, list->ids.items[at]);
    mg_candidate *nobody = mg_take(work, 1, mg_candidate);
    nobody->words = mg_take(work, work->search->word_count, float);
    size_t room = 1;
    while (room < 2 * list->ids.count) room *= 2;
    place *places = mg_take(work, room, place);

    for (mg_candidate *one = list->candidates; one < list->candidates + list->ids.count; one++) {
        const mg_id id = one->hit.id;
        const mg_threads *threads = &mg_table_of(work, id)->threads;
        const size_t row = mg_row(id);
        if (row >= threads->rows) continue;
        one->says = threads->says[row];
        one->length = threads->lengths[row];
        one->is_assistant = threads->is_assistant[row];
        one->is_named = mg_among(threads->named_voices, threads->voices[row]);

        const mg_id before = mg_linked(work, id, MG_BEFORE), after = mg_linked(work, id, MG_AFTER);
        const mg_id earlier = mg_linked(work, before, MG_BEFORE);
        one->is_opening = earlier < 0;
        one->earlier = on_list(list, one, earlier, nobody);
        one->before = on_list(list, one, before, nobody);
        one->after = on_list(list, one, after, nobody);
        one->later = on_list(list, one, mg_linked(work, after, MG_AFTER), nobody);
        one->question = on_list(list, one, mg_linked(work, id, MG_QUESTION), nobody);

        const mg_id key = mg_id_of(mg_table_number(id), (size_t)threads->conversations[row]) + 1;
        mg_conversation *conversation = conversation_of(places, room, key);
        conversation->keyword = mg_higher(conversation->keyword, one->keyword);
        conversation->meaning = mg_higher(conversation->meaning, one->meaning);
        conversation->rrf += one->rrf;
        one->conversation = conversation;
    }
}
