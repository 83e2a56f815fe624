/* Shares the parts of a block between the caller and its helpers.
 *
 * The caller never depends on a helper, since the helper's core may be busy. It takes every part
 * that nobody has claimed, and does a part again if its helper is late. Each member writes only to
 * memory of its own, so a late helper does no harm: it may read rows that the caller is already
 * changing, but what it makes of them is never used. */
#include "team.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* A job is one word, so that it is read whole. From the top: a serial number, which makes later
 * jobs larger; the block; the count of tokens; and room for the member who claims a part of it. */
enum { COUNT_SHIFT = 2, BLOCK_SHIFT = 12, SERIAL_SHIFT = 19 };
_Static_assert(MG_PARTS <= 1 << COUNT_SHIFT, "a member fits");
_Static_assert(MG_MAX_TOKENS < 1 << (BLOCK_SHIFT - COUNT_SHIFT), "a count fits");
_Static_assert(2 * MG_MAX_LAYERS <= 1 << (SERIAL_SHIFT - BLOCK_SHIFT), "a block fits");

enum { SPINS_PER_YIELD = 256 };
/* A thread that serves a call soon gives a core back, but a busy program keeps it for a whole time
 * slice. So once a caller has lost more than MOST_LOST, it works for WORK_PER_LOSS times as long
 * without giving way. Times are in nanoseconds. */
enum { FAIR_WAIT = 500000, MOST_LOST = 5000000, WORK_PER_LOSS = 40 };

typedef struct {
    _Alignas(64) _Atomic uint64_t done[MG_PARTS]; /* the last job in which it did each part */
    _Alignas(64) mg_team *team;
    pthread_t thread;
    mg_scratch scratch;
    float *shares[MG_PARTS];
} member;

struct mg_team {
    mg_text text;
    size_t size;
    pid_t process;
    uint64_t serial;
    int64_t lost;        /* by how much its recent waits were longer than FAIR_WAIT */
    int64_t works_until; /* it does not give way before this time */
    pthread_mutex_t lock; /* held to set is_awake or is_closing */
    pthread_cond_t alarm;
    bool is_closing;
    _Alignas(64) _Atomic uint64_t job;
    _Atomic bool is_awake;
    _Alignas(64) _Atomic uint64_t claims[MG_PARTS]; /* the last job for each, and who took it */
    member members[MG_PARTS];                       /* the first is the caller */
};

static size_t bits(uint64_t word, int from, int to) { return word % (1u << to) >> from; }

static void relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static int64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static void do_part(member *self, uint64_t job, size_t part) {
    const mg_text *text = &self->team->text;
    const mg_model *model = text->model;
    model->kernel->run_part(&model->shape, &model->blocks[bits(job, BLOCK_SHIFT, SERIAL_SHIFT)],
                            part, text->rows, bits(job, COUNT_SHIFT, BLOCK_SHIFT), &self->scratch,
                            self->shares[part]);
    atomic_store_explicit(&self->done[part], job, memory_order_release);
}

/* Returns how many it did. Members start far apart, so each tends to read one run of weights. */
static size_t do_free_parts(member *self, uint64_t job) {
    mg_team *team = self->team;
    const size_t number = (size_t)(self - team->members);
    size_t count = 0;
    for (size_t i = 0; i < MG_PARTS; i++) {
        const size_t part = (number * MG_PARTS / team->size + i) % MG_PARTS;
        uint64_t last = team->claims[part];
        if (last < job && atomic_compare_exchange_strong(&team->claims[part], &last, job | number)) {
            do_part(self, job, part);
            count++;
        }
    }
    return count;
}

/* Returns false when the team is closing. */
static bool sleep_until_needed(mg_team *team) {
    pthread_mutex_lock(&team->lock);
    while (!team->is_awake && !team->is_closing) pthread_cond_wait(&team->alarm, &team->lock);
    const bool is_needed = !team->is_closing;
    pthread_mutex_unlock(&team->lock);
    return is_needed;
}

static void *help(void *argument) {
    member *self = argument;
    mg_team *team = self->team;
    uint64_t seen = 0;
    while (sleep_until_needed(team)) {
        for (unsigned spins = 1; team->is_awake; spins++) {
            const uint64_t job = team->job;
            if (job != seen) {
                do_free_parts(self, seen = job);
                spins = 0;
            } else if (spins % SPINS_PER_YIELD) {
                relax();
            } else {
                sched_yield(); /* the caller may be waiting for this very core */
            }
        }
    }
    return NULL;
}

static bool has_helpers(const mg_team *team) { return team->size > 1 && team->process == getpid(); }

static void ring(mg_team *team, bool is_closing) {
    pthread_mutex_lock(&team->lock);
    team->is_closing = is_closing;
    team->is_awake = !is_closing;
    pthread_mutex_unlock(&team->lock);
    pthread_cond_broadcast(&team->alarm);
}

const mg_text *mg_team_begin(mg_team *team) {
    if (has_helpers(team)) ring(team, false);
    return &team->text;
}

void mg_team_end(mg_team *team) { team->is_awake = false; }

void mg_team_give_way(mg_team *team) {
    const int64_t before = nanoseconds();
    if (before < team->works_until) return;
    sched_yield();
    const int64_t after = nanoseconds(), lost = team->lost + after - before - FAIR_WAIT;
    if (lost > MOST_LOST) team->works_until = after + WORK_PER_LOSS * lost;
    team->lost = lost < 0 || lost > MOST_LOST ? 0 : lost;
}

void mg_team_run(mg_team *team, size_t block, size_t count, const float *shares[MG_PARTS]) {
    member *caller = team->members;
    const uint64_t job = ++team->serial << SERIAL_SHIFT | block << BLOCK_SHIFT | count << COUNT_SHIFT;
    const int64_t began = nanoseconds();
    team->job = job;
    const size_t own = do_free_parts(caller, job);
    /* A helper that is running needs no longer for a part than the caller did, give or take. */
    const int64_t now = nanoseconds();
    const int64_t deadline = now + (own ? (now - began) * 5 / 4 / (int64_t)own : 0);
    for (size_t part = 0; part < MG_PARTS; part++) {
        member *owner = &team->members[bits(team->claims[part], 0, COUNT_SHIFT)];
        while (owner->done[part] != job) {
            if (nanoseconds() < deadline) relax();
            else do_part(owner = caller, job, part);
        }
        shares[part] = owner->shares[part];
    }
}

/* Pages that no text has reached take no memory. */
static void *take(size_t bytes, bool *has_all) {
    void *memory = aligned_alloc(64, bytes);
    *has_all &= memory != NULL;
    return memory;
}

/* Returns false if memory has run out. */
static bool take_buffers(mg_team *team, size_t size) {
    const mg_shape *shape = &team->text.model->shape;
    const size_t tokens = shape->max_tokens, column = tokens * sizeof(float);
    const size_t padded = (tokens + -tokens % MG_PADDING) * sizeof(float);
    const size_t widest = shape->inner > 3 * shape->width ? shape->inner : 3 * shape->width;
    bool has_all = true;
    team->text.state = take(column * shape->width, &has_all);
    team->text.rows = take(tokens * sizeof(mg_row), &has_all);
    for (member *each = team->members; each < team->members + size; each++) {
        each->team = team;
        each->scratch.hidden = take(padded * widest / MG_PARTS, &has_all);
        each->scratch.context = take(padded * shape->width / MG_PARTS, &has_all);
        each->scratch.rows = take(tokens * sizeof(mg_row), &has_all);
        for (size_t part = 0; part < MG_PARTS; part++)
            each->shares[part] = take(column * shape->width, &has_all);
    }
    return has_all;
}

static void free_buffers(mg_team *team) {
    free(team->text.state);
    free(team->text.rows);
    for (member *each = team->members; each < team->members + MG_PARTS; each++) {
        free(each->scratch.hidden);
        free(each->scratch.context);
        free(each->scratch.rows);
        for (size_t part = 0; part < MG_PARTS; part++) free(each->shares[part]);
    }
}

/* If the system gives fewer threads than wanted, the team is smaller. */
static void start_helpers(mg_team *team, size_t size) {
    sigset_t all, before; /* signals are for the program's own threads */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    for (team->size = 1; team->size < size; team->size++) {
        member *helper = &team->members[team->size];
        if (pthread_create(&helper->thread, NULL, help, helper)) break;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

mg_team *mg_team_new(const mg_model *model, size_t threads) {
    const size_t size = threads < 1 ? 1 : threads > MG_PARTS ? MG_PARTS : threads;
    mg_team *team = aligned_alloc(_Alignof(mg_team), sizeof *team);
    if (!team) return NULL;
    memset(team, 0, sizeof *team);
    team->text.model = model;
    if (!take_buffers(team, size)) {
        mg_team_free(team);
        return NULL;
    }
    team->process = getpid();
    pthread_mutex_init(&team->lock, NULL);
    pthread_cond_init(&team->alarm, NULL);
    start_helpers(team, size);
    return team;
}

void mg_team_free(mg_team *team) {
    if (!team) return;
    if (has_helpers(team)) {
        ring(team, true);
        for (size_t i = 1; i < team->size; i++) pthread_join(team->members[i].thread, NULL);
    }
    free_buffers(team);
    free(team);
}
