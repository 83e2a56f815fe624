/* A search's memory, which is all freed at once. None of it is as long as a table. */
#include <stdlib.h>

#include "search/steps.h"

typedef struct block {
    struct block *older;
    max_align_t bytes[];
} block;

void *mg_take_bytes(mg_work *work, size_t count, size_t size) {
    block *new = count < SIZE_MAX / 2 / size ? calloc(1, sizeof(block) + count * size) : NULL;
    if (!new) longjmp(work->out_of_memory, 1);
    new->older = work->result->memory;
    work->result->memory = new;
    return new->bytes;
}

void mg_release(mg_result *result) {
    for (block *at = result->memory, *older; at; at = older) {
        older = at->older;
        free(at);
    }
    *result = (mg_result){0};
}
