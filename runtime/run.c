/* Running a session. */
#include <string.h>

#include "runtime/session.h"

typedef struct {
    open_session *session;
    arena_call *call;
    ingot_run_options options;
    uint32_t executed; /* nodes */
} run_state;

static void bind_tensor(open_session *session, uint32_t index)
{
    uint32_t owner = session->placements[index].owner;
    space_range range = session->placements[owner].range;

    session->tensors[index].data =
        range.bytes ? session->workspace + range.offset : session->tensors[owner].data;
}

/* The first tensor that has not been computed. */
static uint32_t next_tensor(const run_state *run)
{
    return run->session->file->nodes[run->executed].first_output;
}

static ingot_status reserve_workspace(const run_state *run)
{
    open_session *session = run->session;
    size_t bytes = session->space.peak;

    if (bytes <= session->workspace_bytes)
        return INGOT_OK;
    if (session->is_workspace_fixed) {
        report(run->call->error, INGOT_NO_MEMORY, "the workspace has %zu bytes, and needs %zu",
               session->workspace_bytes, bytes);
        report_needed(run->call->error, bytes);
        return INGOT_NO_MEMORY;
    }
    if (!run->executed) { /* nothing in it is needed, so the old and the new never coexist */
        arena_release_block(run->call, session->workspace);
        session->workspace = NULL;
        session->workspace_bytes = 0;
    }

    char *larger = arena_take_block(run->call, bytes);
    if (!larger)
        return INGOT_NO_MEMORY;
    if (session->workspace)
        memcpy(larger, session->workspace, session->workspace_bytes);
    arena_release_block(run->call, session->workspace);
    session->workspace = larger;
    session->workspace_bytes = bytes;
    for (uint32_t i = session->file->first_computed; i < next_tensor(run); i++)
        bind_tensor(session, i);
    return INGOT_OK;
}

static ingot_status run_node(const run_state *run, uint32_t node, op_context *op)
{
    const ingot_run_options *options = &run->options;
    const node_step *step = &run->session->steps[node];

    if (options->cancel && options->cancel(options->context))
        return FAIL(op->error, INGOT_CANCELLED, "cancelled by the run's hook");
    session_select(run->session, node, op);
    op->scratch_bytes = step->scratch_bytes;
    op->scratch = run->session->workspace + step->scratch_offset;

    uint64_t start = options->timing ? os_nanoseconds() : 0;
    ingot_status status = op->definition->run(op);
    if (status != INGOT_OK)
        return session_blame(run->session, node, status, op->error);
    if (options->timing)
        options->timing(options->context, node, os_nanoseconds() - start);
    /* A cancelled node has skipped tasks, so nothing may read its output. */
    return arena_check_cancelled(run->call);
}

static ingot_status run_planned(run_state *run)
{
    open_session *session = run->session;
    op_context op = session_operator(session, run->call);

    op.available = UINT32_MAX;
    for (; run->executed < session->planned; run->executed++) {
        const flat_node *node = &session->file->nodes[run->executed];
        for (uint32_t i = 0; i < node->output_count; i++)
            bind_tensor(session, node->first_output + i);
        if (session->steps[run->executed].has_work)
            TRY(run_node(run, run->executed, &op));
    }
    return INGOT_OK;
}

static ingot_status run_stages(run_state *run)
{
    open_session *session = run->session;
    size_t node_count = session->file->counts[FLAT_NODES];

    if (!session->is_plan_reusable)
        session->planned = 0;
    while (run->executed < node_count) {
        if (session->planned < node_count) {
            ingot_status status = plan_nodes(session, run->call, next_tensor(run));
            if (status != INGOT_DATA_DEPENDENT)
                TRY(status);
        }
        TRY(reserve_workspace(run));
        TRY(run_planned(run));
    }
    return INGOT_OK;
}

ingot_status ingot_run(ingot_session handle, const ingot_tensor *inputs, size_t input_count,
                       ingot_tensor *outputs, size_t output_count, const ingot_run_options *options,
                       ingot_error *error)
{
    open_session *session = handle.object;
    arena_call call;
    run_state run = {session, &call, options ? *options : (ingot_run_options){0}, 0};

    TRY(arena_enter(&call, handle.arena, handle.generation, session, error));

    ingot_status status = ports_take_inputs(session, inputs, input_count, true, error);
    if (status == INGOT_OK)
        status = ports_check_outputs(session, outputs, output_count, error);
    if (status == INGOT_OK) {
        uint64_t mode = os_enter_float_mode();
        pool_begin_run(session->pool);
        status = run_stages(&run);
        pool_end_run(session->pool);
        os_restore_float_mode(mode);
    }
    if (status == INGOT_OK)
        status = ports_give_outputs(session, outputs, output_count, true, error);
    return arena_leave(&call, status);
}

static ingot_status plan_without_data(open_session *session, arena_call *call)
{
    if (session->is_plan_reusable)
        return INGOT_OK;
    session->planned = 0;

    uint64_t mode = os_enter_float_mode();
    pool_begin_run(session->pool);
    ingot_status status = plan_nodes(session, call, 0);
    pool_end_run(session->pool);
    os_restore_float_mode(mode);
    if (status != INGOT_DATA_DEPENDENT)
        return status;
    report(call->error, status, "its output's shape depends on data");
    return session_blame(session, session->planned, status, call->error);
}

static ingot_plan summarize_plan(const open_session *session, ingot_arena *arena)
{
    ingot_plan plan = {.workspace_bytes = session->space.peak,
                       .arena_bytes = ingot_arena_used(arena)};

    if (!session->is_workspace_fixed && session->space.peak > session->workspace_bytes) {
        plan.arena_bytes += heap_block_cost(session->space.peak);
        plan.arena_bytes -= session->workspace ? heap_block_cost(session->workspace_bytes) : 0;
    }
    return plan;
}

ingot_status ingot_session_plan(ingot_session handle, const ingot_tensor *inputs,
                                size_t input_count, ingot_tensor *outputs, size_t output_count,
                                ingot_plan *plan, ingot_error *error)
{
    open_session *session = handle.object;
    arena_call call;

    TRY(arena_enter(&call, handle.arena, handle.generation, session, error));

    ingot_status status = ports_take_inputs(session, inputs, input_count, false, error);
    if (status == INGOT_OK)
        status = ports_check_outputs(session, outputs, output_count, error);
    if (status == INGOT_OK)
        status = plan_without_data(session, &call);
    if (status == INGOT_OK)
        status = ports_give_outputs(session, outputs, output_count, false, error);
    if (status == INGOT_OK && plan)
        *plan = summarize_plan(session, handle.arena);
    return arena_leave(&call, status);
}
