/* Cuts an operator's work into shares for the threads. */
#include "runtime/ops/core/operator.h"

enum {
    LEAST_SHARE_COST = 1 << 14, /* below this, handing work to a thread costs more than it saves */
    MOST_SHARE_COST = 1 << 20,  /* a cancelled run stops after the share in hand */
    SHARES_PER_THREAD = 4,
};

typedef struct {
    work_share whole;
    size_t share_items;
    void (*work)(const work_share *);
} shared_work;

static void do_share(const void *job, size_t index, uint32_t lane)
{
    const shared_work *shared = job;
    work_share share = shared->whole;

    share.first = index * shared->share_items;
    share.end = size_min(share.first + shared->share_items, share.end);
    share.lane = lane;
    shared->work(&share);
}

void op_parallel(const op_context *op, void (*work)(const work_share *), const void *job,
                 size_t count, size_t cost)
{
    shared_work shared = {{op, job, 0, count, 0}, 0, work};

    cost = size_min(size_max(cost, 1), MOST_SHARE_COST);
    if (!HAS_PLANNER || (count <= LEAST_SHARE_COST && count * (uint64_t)cost <= LEAST_SHARE_COST)) {
        if (count)
            work(&shared.whole);
        return;
    }

    size_t even = divide_up(count, op->threads == 1 ? 1 : (size_t)op->threads * SHARES_PER_THREAD);
    shared.share_items =
        size_min(size_max(even, divide_up(LEAST_SHARE_COST, cost)), MOST_SHARE_COST / cost);
    thread_pool_run(op->pool, op->call, do_share, &shared, divide_up(count, shared.share_items));
}
