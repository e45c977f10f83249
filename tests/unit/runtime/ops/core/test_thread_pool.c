#include "runtime/ops/core/thread_pool.h"

#include "tests/unit/support/process.h"

enum { THREADS = 3, TASKS = 100 };

typedef struct {
    arena_call call;
    thread_pool *pool;
    bool cancels;
    atomic_int done[TASKS];
    atomic_int total;
    atomic_bool is_lane_taken[THREADS];
} tally;

static void mark_done(const void *job, size_t index, uint32_t lane)
{
    tally *self = (tally *)job;

    REQUIRE(lane < THREADS && !atomic_exchange(&self->is_lane_taken[lane], true));
    if (self->cancels)
        self->call.is_cancelled = true;
    self->done[index]++;
    self->total++;
    self->is_lane_taken[lane] = false;
}

static void begin(tally *self, bool has_pool)
{
    ck_assert_int_eq(arena_begin(&self->call, ingot_arena_create(NULL), NULL), INGOT_OK);
    if (has_pool)
        ck_assert_int_eq(
            thread_pool_create(&self->call, THREADS, (ingot_thread_pool){0}, &self->pool),
            INGOT_OK);
    thread_pool_begin_run(self->pool);
}

static void end(tally *self)
{
    thread_pool_end_run(self->pool);
    arena_leave(&self->call, INGOT_OK);
    ingot_arena_destroy(self->call.arena);
}

TEST(every_task_is_done_once_before_the_call_returns)
{
    tally self = {0};

    begin(&self, true);
    for (size_t round = 0; round < 3000; round++) {
        size_t count = round % TASKS;
        thread_pool_run(self.pool, &self.call, mark_done, &self, count);
        for (size_t i = 0; i < TASKS; i++)
            REQUIRE(atomic_exchange(&self.done[i], 0) == (i < count));
    }
    end(&self);
}

LOOP_TEST(once_a_call_is_cancelled_no_thread_starts_another_task, 2)
{
    tally self = {.cancels = true};

    begin(&self, _i);
    thread_pool_run(self.pool, &self.call, mark_done, &self, TASKS);
    ck_assert(self.total >= 1 && self.total <= THREADS);
    end(&self);
}
