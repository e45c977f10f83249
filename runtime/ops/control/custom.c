/* A callback gets copies of the runtime's records, so nothing that it writes there can harm the
 * run. */
#include "runtime/ops/control/custom.h"

struct custom_instance {
    const ingot_custom_operator *definition;
    ingot_custom_call blank; /* what every call starts from */
    ingot_tensor *inputs;
    size_t scratch_bytes;
};

static void release_state(void *object)
{
    const custom_instance *instance = object;

    instance->definition->release(instance->blank.context, instance->blank.state);
}

static ingot_tensor describe_attribute(const flat_model *file, uint32_t link, const tensor *x)
{
    ingot_tensor attribute = {0};

    tensor_publish(x, &attribute);
    attribute.name = file->strings + file->constants[link - file->counts[FLAT_INPUTS]].name;
    attribute.data = x->data;
    /* A text's NUL is stored with it, and not counted. */
    if (x->type == INGOT_U8 && x->shape.rank == 1 && x->count &&
        ((const char *)x->data)[x->count - 1] == '\0')
        attribute.shape[0] = (int64_t)--attribute.bytes;
    return attribute;
}

ingot_status custom_create(arena_call *call, const open_model *model, const flat_node *node,
                           const tensor *tensors, custom_instance **result)
{
    const flat_model *file = &model->file;
    const ingot_custom_operator *definition = model_find_custom(model, node);
    const uint32_t *links = file->links + node->first_link;
    uint32_t input_count = model_custom_input_count(file, node);
    custom_instance *instance = arena_allocate(call, 1, sizeof *instance);
    size_t view_count = (size_t)node->input_count + node->output_count;
    ingot_tensor *views = instance ? arena_allocate(call, view_count, sizeof *views) : NULL;
    void *state = views ? arena_allocate(call, 1, definition->state_bytes) : NULL;

    if (!state)
        return INGOT_NO_MEMORY;
    for (uint32_t i = input_count + 1; i < node->input_count; i++)
        views[i] = describe_attribute(file, links[i], &tensors[links[i]]);
    *instance = (custom_instance){.definition = definition,
                                  .inputs = views,
                                  .blank = {.context = definition->context,
                                            .node_name = file->strings + node->name,
                                            .attributes = views + input_count + 1,
                                            .attribute_count = node->input_count - input_count - 1,
                                            .inputs = views,
                                            .input_count = input_count,
                                            .outputs = views + node->input_count,
                                            .output_count = node->output_count,
                                            .state = definition->state_bytes ? state : NULL}};
    *result = instance;
    return definition->release ? arena_on_release(call, release_state, instance) : INGOT_OK;
}

static ingot_custom_call begin_call(const op_context *op, bool with_data)
{
    ingot_custom_call call = op->custom->blank;

    for (uint32_t i = 0; i < call.input_count; i++) {
        const tensor *x = op_input(op, i);
        ingot_tensor *view = &op->custom->inputs[i];
        *view = (ingot_tensor){0};
        if (x)
            tensor_publish(x, view);
        if (x && (with_data || x->is_known))
            view->data = x->data;
    }
    for (uint32_t i = 0; i < call.output_count; i++)
        call.outputs[i] = (ingot_tensor){0};
    return call;
}

static ingot_status callback_failed(op_context *op, const char *which,
                                    const ingot_custom_call *call, ingot_status status)
{
    return FAIL(op->error, INGOT_CUSTOM_ERROR, "its %s callback failed: %s", which,
                call->failure ? call->failure : ingot_status_text(status));
}

static const tensor *signature_of(const op_context *op)
{
    return op_required(op, (uint32_t)op->custom->blank.input_count);
}

static ingot_status accept_output(op_context *op, uint32_t index, const ingot_tensor *y)
{
    size_t count = 0;

    if (!ingot_type_bits(y->type) || y->rank < 0 || y->rank > INGOT_MAX_RANK)
        return FAIL(op->error, INGOT_CUSTOM_ERROR,
                    "its shape callback gave output %u the invalid type %u or rank %d",
                    (unsigned)index, (unsigned)y->type, (int)y->rank);

    tensor_shape shape = shape_of(y->rank, y->shape);
    if (!shape_count(&shape, &count))
        return FAIL(op->error, INGOT_CUSTOM_ERROR,
                    "its shape callback gave output %u the invalid shape %s", (unsigned)index,
                    describe_tensor(y->type, &shape).text);

    const int64_t *assumed = (const int64_t *)signature_of(op)->data + 2 * (size_t)index;
    if (y->type != assumed[0] || (assumed[1] != RANK_UNKNOWN && y->rank != assumed[1]))
        return FAIL(op->error, INGOT_CUSTOM_ERROR,
                    "its shape callback gave output %u as %s, but the model was converted for %s "
                    "of rank %lld; declare it in the source model",
                    (unsigned)index, describe_tensor(y->type, &shape).text,
                    ingot_type_name((ingot_type)assumed[0]),
                    (long long)(assumed[1] < 0 ? y->rank : assumed[1]));
    return op_set_output(op, index, y->type, &shape);
}

static ingot_status custom_prepare(op_context *op)
{
    ingot_custom_call call = begin_call(op, false);

    TRY(op_expect_type(op, signature_of(op), INGOT_I64));
    TRY(op_expect_count(op, signature_of(op), 2 * (int64_t)op->output_count));

    ingot_status status = op->custom->definition->shape(&call);
    if (status != INGOT_OK)
        return callback_failed(op, "shape", &call, status);
    for (uint32_t i = 0; i < op->output_count; i++)
        TRY(accept_output(op, i, &op->custom->blank.outputs[i]));
    op->custom->scratch_bytes = call.scratch_bytes;
    return op_need_scratch(op, call.scratch_bytes);
}

static ingot_status custom_run(op_context *op)
{
    ingot_custom_call call = begin_call(op, true);

    for (uint32_t i = 0; i < op->output_count; i++) {
        ingot_tensor *y = &call.outputs[i];
        tensor_publish(op_output(op, i), y);
        y->data = y->buffer = op_output(op, i)->data;
        y->capacity = y->bytes;
    }
    call.scratch_bytes = op->custom->scratch_bytes;
    call.scratch = call.scratch_bytes ? op_scratch(op, 0) : NULL;

    ingot_status status = op->custom->definition->run(&call);
    return status == INGOT_OK ? status : callback_failed(op, "run", &call, status);
}

const op_definition op_custom_definition = {custom_prepare, custom_run, OP_ANY_RANK | OP_ANY_WIDTH,
                                            NULL};
