/* Creating a session: all that it will ever allocate, apart from its workspace. */
#include "runtime/session.h"

#include <string.h>

#include "runtime/ops/custom.h"
#include "runtime/options.h"

const char *ingot_kernel_set(size_t index)
{
    return kernel_set_name(index);
}

op_context session_operator(open_session *session, arena_call *call)
{
    return (op_context){.tensors = session->tensors,
                        .keeps_texts_apart = session->keeps_texts_apart,
                        .kernels = &session->kernels,
                        .pool = session->pool,
                        .threads = session->threads,
                        .call = call,
                        .error = call->error};
}

void session_select(const open_session *session, uint32_t node, op_context *op)
{
    const flat_model *file = session->file;
    const flat_node *record = &file->nodes[node];

    op_select(op, record->code, file->attributes + record->attribute_offset,
              record->attribute_bytes);
    op->links = file->links + record->first_link;
    op->input_count = record->input_count;
    op->first_output = record->first_output;
    op->output_count = record->output_count;
    op->custom = session->steps[node].custom;
}

ingot_status session_blame(const open_session *session, uint32_t node, ingot_status status,
                           ingot_error *error)
{
    const flat_model *file = session->file;
    const flat_node *record = &file->nodes[node];

    report_prepend(error, "node %u \"%s\" (%s): ", (unsigned)node, file->strings + record->name,
                   model_operator_name(file, record));
    if (error)
        error->node = node;
    return status;
}

static ingot_status choose_kernels(arena_call *call, const char *name, kernel_set *kernels)
{
    /* OpenBLAS has a heap of its own, which a session in a buffer must not touch. */
    bool allow_blas = !arena_is_buffer(call->arena);

    if (kernel_set_select(name, allow_blas, kernels))
        return INGOT_OK;
    report(call->error, INGOT_UNSUPPORTED, "kernel set \"%s\" cannot run here; these can:", name);
    for (size_t i = 0; kernel_set_name(i); i++)
        if (kernel_set_select(kernel_set_name(i), allow_blas, kernels))
            report_append(call->error, " %s", kernels->name);
    return INGOT_UNSUPPORTED;
}

static ingot_status start_threads(arena_call *call, const ingot_session_options *options,
                                  open_session *session)
{
    if (options->threads < INGOT_THREADS_AUTO || options->threads > INGOT_MAX_THREADS)
        return FAIL(call->error, INGOT_BAD_ARGUMENT, "%d threads: the limit is %d",
                    (int)options->threads, INGOT_MAX_THREADS);
    if (options->threads == INGOT_THREADS_AUTO)
        session->threads = (uint32_t)size_min(os_core_count(), INGOT_MAX_THREADS);
    else
        session->threads = options->threads ? (uint32_t)options->threads : 1;
    if (session->threads == 1)
        return INGOT_OK;
    return thread_pool_create(call, session->threads, options->pool, &session->pool);
}

static void bind_sources(open_session *session)
{
    const flat_model *file = session->file;
    tensor *constants = session->tensors + file->counts[FLAT_INPUTS];

    for (uint32_t i = 0; i < file->first_computed; i++)
        session->placements[i].owner = i;
    for (size_t i = 0; i < file->counts[FLAT_CONSTANTS]; i++) {
        const flat_constant *constant = &file->constants[i];
        constants[i] = (tensor){.data = (void *)(file->weights + constant->offset),
                                .shape = flat_constant_shape(file, constant),
                                .type = constant->type,
                                .layout = constant->layout,
                                .is_known = true};
        shape_count(&constants[i].shape, &constants[i].count);
    }
}

static bool follows_from_shapes(const open_session *session, const flat_node *node)
{
    if (node->code == OP_CUSTOM || op_is_marker(node->code) || node->output_count != 1 ||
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
        if (node->code == OP_CUSTOM) {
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

static ingot_status build_tables(arena_call *call, const open_model *model, open_session *session)
{
    const flat_model *file = &model->file;

    session->file = file;
    session->tensors = arena_allocate(call, file->tensor_count, sizeof(tensor));
    session->placements = arena_allocate(call, file->tensor_count, sizeof(placement));
    session->steps = arena_allocate(call, file->counts[FLAT_NODES], sizeof(node_step));
    session->inputs = arena_allocate(call, file->counts[FLAT_INPUTS], sizeof(input_slot));
    if (!session->tensors || !session->placements || !session->steps || !session->inputs)
        return INGOT_NO_MEMORY;
    bind_sources(session);
    TRY(find_lifetimes(session, call->error));
    return equip_nodes(call, model, session);
}

static ingot_status create_session(arena_call *call, ingot_model model,
                                   const ingot_session_options *options, ingot_session *handle)
{
    TRY(OPTIONS_CHECK(options, call->error));
    TRY(arena_depend_on(call, model.arena, model.generation));
    TRY(model_check_custom(model.object, call->error));
    if ((uintptr_t)options->workspace % INGOT_ALIGNMENT)
        return FAIL(call->error, INGOT_BAD_ARGUMENT, "the workspace needs an alignment of %d",
                    INGOT_ALIGNMENT);

    open_session *session = arena_allocate(call, 1, sizeof *session);
    if (!session)
        return INGOT_NO_MEMORY;
    if (options->workspace) {
        session->workspace = (growing_block){options->workspace, options->workspace_bytes};
        session->is_workspace_fixed = true;
    }
    TRY(choose_kernels(call, options->kernels, &session->kernels));
    TRY(build_tables(call, model.object, session));
    TRY(start_threads(call, options, session));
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
