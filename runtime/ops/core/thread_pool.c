#include "runtime/ops/core/thread_pool.h"

#include "formats/base/report.h"

/* How long a worker looks for more before it sleeps: longer than the usual serial node. */
enum { SPIN_NANOSECONDS = 1000000 };

/* Waking a worker takes tens of microseconds, which a run shorter than this never gets back. */
enum { SHORT_RUN_NANOSECONDS = 300000 };

/* Lane 0 is the caller's, and has no thread. */
typedef struct {
    thread_pool *pool;
    os_thread_id thread;
    uint32_t lane;
    atomic_size_t next_task; /* this and the next are its own part of the tasks in hand */
    size_t end_task;
    char padding[64]; /* keeps the next lane's off this cache line */
} worker;

struct thread_pool {
    /* Written while no task is outstanding, and read only by a thread that has claimed one. */
    const arena_call *call;
    pool_task *task;
    const void *job;
    uint64_t float_mode; /* the caller's */

    atomic_size_t unclaimed;
    atomic_size_t finished;
    atomic_bool is_running;
    atomic_uint sleepers;

    os_monitor monitor;
    bool has_monitor;
    bool is_stopping; /* guarded by the monitor */
    bool is_forked;
    bool expects_short_run; /* as the last one was */
    uint64_t run_start;
    long process;
    ingot_thread_pool borrowed;
    uint32_t threads;
    uint32_t started;
    worker workers[];
};

/* For a thread that has made a claim, so that some part has a task left. It takes its own part
 * first. Tasks go down the rows, so a band of an image stays in one core's cache from layer to
 * layer. */
static size_t take_task(thread_pool *pool, uint32_t lane)
{
    for (;; lane = lane + 1 < pool->threads ? lane + 1 : 0) {
        worker *owner = &pool->workers[lane];
        size_t task = atomic_fetch_add(&owner->next_task, 1);
        if (task < owner->end_task)
            return task;
    }
}

/* Does tasks until none is left to claim. False if it got none. */
static bool work(thread_pool *pool, uint32_t lane)
{
    bool has_worked = false;

    for (size_t left = atomic_load(&pool->unclaimed); left;) {
        if (!atomic_compare_exchange_weak(&pool->unclaimed, &left, left - 1))
            continue;
        os_set_float_mode(pool->float_mode);
        if (!arena_is_cancelled(pool->call))
            pool->task(pool->job, take_task(pool, lane), lane);
        atomic_fetch_add(&pool->finished, 1);
        has_worked = true;
        left = atomic_load(&pool->unclaimed);
    }
    return has_worked;
}

static void work_while_wanted(thread_pool *pool, uint32_t lane)
{
    uint64_t idle_since = os_nanoseconds();

    for (unsigned turn = 0; atomic_load(&pool->is_running); turn++) {
        if (work(pool, lane))
            idle_since = os_nanoseconds();
        else if (turn % 64 == 0 && os_nanoseconds() - idle_since > SPIN_NANOSECONDS)
            return;
        os_relax(turn);
    }
}

/* False when the pool is stopping. */
static bool sleep_until_wanted(thread_pool *pool)
{
    os_lock(&pool->monitor);
    atomic_fetch_add(&pool->sleepers, 1);
    if (!pool->is_stopping && !atomic_load(&pool->unclaimed))
        os_wait(&pool->monitor);
    atomic_fetch_sub(&pool->sleepers, 1);

    bool is_wanted = !pool->is_stopping;
    os_unlock(&pool->monitor);
    return is_wanted;
}

static void *worker_main(void *argument)
{
    worker *self = argument;

    while (sleep_until_wanted(self->pool))
        work_while_wanted(self->pool, self->lane);
    return NULL;
}

static void borrowed_work(void *pool, uint32_t lane)
{
    uint64_t mode = os_float_mode();

    work(pool, lane);
    os_set_float_mode(mode);
}

static void stop_workers(void *object)
{
    thread_pool *pool = object;

    /* After a fork the workers are gone, and the monitor is in whatever state they left it. */
    if (!pool->has_monitor || pool->process != os_process_id())
        return;
    os_lock(&pool->monitor);
    pool->is_stopping = true;
    os_wake_all(&pool->monitor);
    os_unlock(&pool->monitor);
    for (uint32_t i = 0; i < pool->started; i++)
        os_thread_join(pool->workers[i + 1].thread);
    os_monitor_destroy(&pool->monitor);
}

static ingot_status start_workers(arena_call *call, thread_pool *pool)
{
    TRY(arena_on_release(call, stop_workers, pool));
    pool->has_monitor = os_monitor_create(&pool->monitor);
    if (!pool->has_monitor)
        return FAIL(call->error, INGOT_SYSTEM_ERROR, "cannot create a lock");
    for (; pool->started < pool->threads - 1; pool->started++) {
        worker *next = &pool->workers[pool->started + 1];
        *next = (worker){.pool = pool, .lane = pool->started + 1};
        TRY(os_thread_start(&next->thread, worker_main, next, call->error));
    }
    return INGOT_OK;
}

ingot_status thread_pool_create(arena_call *call, uint32_t threads, ingot_thread_pool borrowed,
                                thread_pool **result)
{
    thread_pool *pool = arena_allocate(call, 1, sizeof *pool + threads * sizeof(worker));

    if (!pool)
        return INGOT_NO_MEMORY;
    pool->threads = threads;
    pool->borrowed = borrowed;
    pool->process = os_process_id();
    *result = pool;
    return borrowed.run ? INGOT_OK : start_workers(call, pool);
}

void thread_pool_begin_run(thread_pool *pool)
{
    if (!HAS_POOL || !pool)
        return;
    pool->is_forked = pool->started && pool->process != os_process_id();
    pool->run_start = os_nanoseconds();
    atomic_store(&pool->is_running, true);
}

void thread_pool_end_run(thread_pool *pool)
{
    if (!HAS_POOL || !pool)
        return;

    /* With help it has gone faster than it would alone. */
    uint64_t limit = pool->expects_short_run ? SHORT_RUN_NANOSECONDS : SHORT_RUN_NANOSECONDS / 2;
    pool->expects_short_run = pool->started && os_nanoseconds() - pool->run_start < limit;
    atomic_store(&pool->is_running, false);
}

static bool wants_help(thread_pool *pool)
{
    if (pool->expects_short_run && os_nanoseconds() - pool->run_start > SHORT_RUN_NANOSECONDS)
        pool->expects_short_run = false;
    return !pool->is_forked && !pool->expects_short_run;
}

void thread_pool_run(thread_pool *pool, const arena_call *call, pool_task *task, const void *job,
                     size_t count)
{
    size_t done = 0;

    for (; done < count && (!HAS_POOL || !pool || done + 1 == count || !wants_help(pool)); done++)
        if (!arena_is_cancelled(call))
            task(job, done, 0);
    if (!HAS_POOL || done == count)
        return;
    ASSERT(!atomic_load(&pool->unclaimed));
    pool->call = call;
    pool->task = task;
    pool->job = job;
    for (uint32_t lane = 0; lane < pool->threads; lane++) {
        worker *owner = &pool->workers[lane];
        atomic_store_explicit(&owner->next_task, lane ? owner[-1].end_task : done,
                              memory_order_relaxed);
        owner->end_task = done + (size_t)((uint64_t)(count - done) * (lane + 1) / pool->threads);
    }
    pool->float_mode = os_float_mode();
    atomic_store(&pool->finished, done);
    atomic_store(&pool->unclaimed, count - done);
    if (pool->borrowed.run) {
        pool->borrowed.run(pool->borrowed.context, borrowed_work, pool, pool->threads);
    } else if (atomic_load(&pool->sleepers)) {
        os_lock(&pool->monitor);
        os_wake_all(&pool->monitor);
        os_unlock(&pool->monitor);
    }
    work(pool, 0);
    for (unsigned turn = 0; atomic_load(&pool->finished) != count; turn++)
        os_relax(turn);
}
