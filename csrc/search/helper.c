/* Lets a second thread take some of a search's tasks. In a large table they mostly wait for memory,
 * and two cores can wait at once. The caller does every task that the helper has not begun, and the
 * result never depends on who did which. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "search/steps.h"

typedef struct queued {
    mg_task *task;
    void *job;
    _Atomic(struct queued *) next;
} queued;

struct mg_helper {
    pthread_t thread;
    const mg_work *work;
    queued start, *last;       /* the tasks, in the order they came */
    _Atomic(queued *) claimed; /* the last of them that somebody has begun */
    atomic_size_t unfinished;
    atomic_bool is_dismissed;
};

/* It never sleeps, since waking a thread takes longer than most tasks do. */
static void work_or_yield(struct mg_helper *helper) {
    queued *claimed = helper->claimed, *next = claimed->next;
    if (!next) {
        sched_yield();
    } else if (atomic_compare_exchange_strong(&helper->claimed, &claimed, next)) {
        next->task(helper->work, next->job);
        helper->unfinished--;
    }
}

static void *help(void *argument) {
    struct mg_helper *helper = argument;
    while (!helper->is_dismissed) work_or_yield(helper);
    return NULL;
}

void mg_call_helper(mg_work *work) {
    struct mg_helper *helper = mg_take(work, 1, struct mg_helper);
    helper->work = work;
    helper->claimed = helper->last = &helper->start;
    if (!pthread_create(&helper->thread, NULL, help, helper)) work->helper = helper;
}

void mg_add_task(mg_work *work, mg_task *task, void *job) {
    struct mg_helper *helper = work->helper;
    if (!helper) {
        task(work, job);
        return;
    }
    queued *added = mg_take(work, 1, queued);
    added->task = task, added->job = job;
    helper->unfinished++;
    helper->last->next = added;
    helper->last = added;
}

void mg_finish_tasks(mg_work *work) {
    while (work->helper && work->helper->unfinished) work_or_yield(work->helper);
}

void mg_dismiss_helper(mg_work *work) {
    if (work->helper) work->helper->is_dismissed = true;
}

void mg_await_helper(mg_work *work) {
    mg_dismiss_helper(work);
    if (work->helper) pthread_join(work->helper->thread, NULL);
    work->helper = NULL;
}
