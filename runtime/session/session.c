/* Creating a session: all that it will ever allocate, apart from its workspace. */
#include "runtime/session/session.h"

#include "formats/base/spare_fields.h"
#include "runtime/ops/control/custom.h"
#include "runtime/ops/core/noise.h"

const char *ingot_kernel_set(size_t index)
{
    return kernel_set_name(index);
}

static ingot_status choose_kernels(arena_call *call, const char *name, open_session *session)
{
    /* OpenBLAS has a heap of its own, which a session in a buffer must not touch. */
    bool allow_blas = !arena_is_buffer(call->arena) && !session->saves_memory;
    kernel_set *kernels = &session->kernels;

    if (kernel_set_select(name, allow_blas, kernels))
        return INGOT_OK;
    report(call->error, INGOT_UNSUPPORTED, "kernel set \"%s\" cannot run here; these can:", name);
    for (size_t i = 0; kernel_set_name(i); i++)
        if (kernel_set_select(kernel_set_name(i), allow_blas, kernels))
            report_append(call->error, " %s", kernels->name);
    return INGOT_UNSUPPORTED;
}

static ingot_status count_threads(int32_t asked, uint32_t *threads, ingot_error *error)
{
    int32_t most = HAS_POOL ? INGOT_MAX_THREADS : 1;

    if (asked < INGOT_THREADS_AUTO || asked > most)
        return FAIL(error, INGOT_BAD_ARGUMENT, "%d threads: the limit is %d", (int)asked,
                    (int)most);
    if (asked == INGOT_THREADS_AUTO)
        *threads = (uint32_t)size_min(os_core_count(), (size_t)most);
    else
        *threads = asked ? (uint32_t)asked : 1;
    return INGOT_OK;
}

static bool follows_from_shapes(const open_session *session, const flat_node *node)
{
    if (!op_is_pure(node->code) || node->output_count != 1 ||
        session->placements[node->first_output].last_read == NEVER)
        return false;
    for (uint32_t i = 0; i < node->input_count && node->code != OP_SHAPE; i++) {
        uint32_t link = session->file->links[node->first_link + i];
        if (link != FLAT_ABSENT && !session->tensors[link].is_known &&
            !session->placements[link].shape_value)
            return false;
    }
    return true;
}

/* Gives nodes what must outlast a run, and so cannot lie in a workspace that others may share. */
static ingot_status equip_nodes(arena_call *call, const open_model *model, open_session *session)
{
    for (size_t i = 0; i < model->file.counts[FLAT_NODES]; i++) {
        const flat_node *node = &model->file.nodes[i];
        if (HAS_OPERATOR(OP_CUSTOM) && node->code == OP_CUSTOM) {
            TRY(custom_create(call, model, node, session->tensors, &session->steps[i].custom));
        } else if (follows_from_shapes(session, node)) {
            void *room = arena_allocate(call, 1, SHAPE_VALUE_BYTES);
            if (!room)
                return INGOT_NO_MEMORY;
            session->placements[node->first_output].shape_value = room;
        }
    }
    return INGOT_OK;
}

static ingot_status equip_planner(arena_call *call, const open_model *model, open_session *session)
{
    const flat_model *file = &model->file;

    for (uint32_t i = 0; i < file->first_computed; i++) {
        session->placements[i].owner = i;
        if (i >= file->counts[FLAT_INPUTS])
            session_constant(file, i, &session->tensors[i]);
    }
    TRY(find_lifetimes(session, call->error));
    return equip_nodes(call, model, session);
}

static ingot_status lend_workspace(open_session *session, const ingot_session_options *options,
                                   ingot_error *error)
{
    if ((uintptr_t)options->workspace % INGOT_ALIGNMENT)
        return FAIL_MISALIGNED(error, "the workspace needs an alignment of %d");
    session->workspace = (growing_block){options->workspace, options->workspace_bytes, true};
    session->is_workspace_fixed = true;
    if (has_stored_places(session))
        return workspace_expect(session, session->file->plan->workspace_bytes, error);
    return INGOT_OK;
}

ingot_status session_open(arena_call *call, const open_model *model,
                          const ingot_session_options *options, open_session **result)
{
    const flat_model *file = &model->file;
    uint32_t threads = 1;

    TRY(count_threads(options->threads, &threads, call->error));

    /* A stored plan has no room for more threads, or for OpenBLAS. */
    bool saves_memory =
        file->counts[FLAT_PLAN] && threads == 1 && !kernel_set_is_blas(options->kernels);
    session_needs needs = session_needs_of(file, saves_memory);
    if (!HAS_PLANNER && !needs.operands)
        return FAIL(call->error, INGOT_UNSUPPORTED,
                    "this build leaves out the planner, which the model needs");
    if (options->workspace)
        needs.workspace_bytes = 0;

    open_session *session = *result = session_allocate(call, file, &needs);
    if (!session)
        return INGOT_NO_MEMORY;
    session->threads = threads;
    if (HAS_OPERATOR(OP_RANDOM))
        session->noise = noise_scramble(options->seed);
    session->saves_memory = saves_memory;
    if (options->workspace)
        TRY(lend_workspace(session, options, call->error));
    TRY(choose_kernels(call, options->kernels, session));
    if (has_stored_places(session))
        return places_check(session, call);
    TRY(equip_planner(call, model, session));
    return !HAS_POOL || threads == 1
               ? INGOT_OK
               : thread_pool_create(call, threads, options->pool, &session->pool);
}

static ingot_status create_session(arena_call *call, ingot_model model,
                                   const ingot_session_options *options, ingot_session *handle)
{
    open_session *session = NULL;

    TRY(PADDED_OPTIONS_CHECK(options, call->error));
    TRY(arena_depend_on(call, model.arena, model.generation));
    TRY(model_check_custom(model.object, call->error));
    TRY(session_open(call, model.object, options, &session));
    *handle = (ingot_session){call->arena, call->generation, session};
    return INGOT_OK;
}

ingot_status ingot_session_create(ingot_arena *arena, ingot_model model,
                                  const ingot_session_options *given, ingot_session *handle,
                                  ingot_error *error)
{
    ingot_session_options options = given ? *given : (ingot_session_options){0};
    ingot_session made = {0};
    arena_call call;

    if (!handle)
        return FAIL(error, INGOT_BAD_ARGUMENT, "the place for the session's handle is NULL");
    *handle = made;
    TRY(arena_begin(&call, arena, error));
    TRY(arena_leave(&call, create_session(&call, model, &options, &made)));
    *handle = made;
    return INGOT_OK;
}

ingot_status ingot_session_describe(ingot_session handle, ingot_session_info *info,
                                    ingot_error *error)
{
    const open_session *session = handle.object;
    arena_call call;

    if (!info)
        return FAIL(error, INGOT_BAD_ARGUMENT, "the place for the description is NULL");
    TRY(arena_enter(&call, handle.arena, handle.generation, NULL, error));
    *info = (ingot_session_info){.kernels = session->kernels.name, .threads = session->threads};
    return arena_leave(&call, INGOT_OK);
}
