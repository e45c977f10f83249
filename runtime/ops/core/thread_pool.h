/* A session's threads. They claim tasks one by one, spin only during a run, and sleep between
 * runs. The calling thread works too, and never waits for a worker that has claimed nothing. While
 * runs are short, it works alone. */
#ifndef INGOT_CORE_THREAD_POOL_H
#define INGOT_CORE_THREAD_POOL_H

#include "runtime/memory/arena.h"

/* A Cortex-M0 cannot claim a task atomically, and stored places have scratch for one thread. */
#define HAS_POOL (HAS_PLANNER && ATOMIC_INT_LOCK_FREE == 2)

typedef struct thread_pool thread_pool;

/* `lane` is below the number of threads, and no two tasks have the same one at once. */
typedef void pool_task(const void *job, size_t index, uint32_t lane);

/* The pool belongs to the arena. It starts threads - 1 workers, unless `borrowed` has a `run`. */
ingot_status thread_pool_create(arena_call *call, uint32_t threads, ingot_thread_pool borrowed,
                                thread_pool **result);

/* These bracket a run. In the child of a fork, which has no workers, the caller does every task. */
void thread_pool_begin_run(thread_pool *pool);
void thread_pool_end_run(thread_pool *pool);

/* Does tasks 0 to count - 1 in the caller's floating-point mode, and returns when all are done.
 * Once `call` is cancelled, the rest are skipped. `pool` may be NULL. */
void thread_pool_run(thread_pool *pool, const arena_call *call, pool_task *task, const void *job,
                     size_t count);

#endif
