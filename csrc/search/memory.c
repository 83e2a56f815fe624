/* A search's memory, which is all freed at once. None of it is as long as a table. */
#include <stdlib.h>
#include <string.h>

#include "search/steps.h"

#define SPARE (16 << 10) /* bytes in each block, since a search takes dozens of small arrays */

#ifdef __SANITIZE_ADDRESS__ /* so that it still sees a step past an array */
#include <sanitizer/asan_interface.h>
#define GAP 64
#else
#define ASAN_POISON_MEMORY_REGION(start, size)
#define ASAN_UNPOISON_MEMORY_REGION(start, size)
#define GAP 0
#endif

typedef struct block {
    struct block *older;
    size_t used, size;
    max_align_t bytes[];
} block;

static _Noreturn void give_up(mg_work *work) {
    mg_await_helper(work);
    longjmp(work->out_of_memory, 1);
}

void *mg_take_bytes(mg_work *work, size_t count, size_t size) {
    size_t wanted;
    if (__builtin_mul_overflow(count, size, &wanted) || wanted > SIZE_MAX / 2) give_up(work);
    block *last = work->result->memory;
    if (!last || last->used + wanted > last->size) {
        block *new = malloc(sizeof(block) + wanted + SPARE);
        if (!new) give_up(work);
        *new = (block){.older = last, .size = wanted + SPARE};
        work->result->memory = last = new;
        ASAN_POISON_MEMORY_REGION(new->bytes, new->size);
    }
    void *taken = (char *)last->bytes + last->used;
    last->used += wanted + -wanted % sizeof(max_align_t) + GAP;
    ASAN_UNPOISON_MEMORY_REGION(taken, wanted);
    return memset(taken, 0, wanted);
}

void mg_release(mg_result *result) {
    for (block *at = result->memory, *older; at; at = older) {
        older = at->older;
        free(at);
    }
    *result = (mg_result){0};
}
