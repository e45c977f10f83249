/* Opening a model. */
#include "runtime/model/model.h"

#include <string.h>

#include "formats/base/report.h"
#include "formats/base/spare_fields.h"
#include "formats/flat/operator_list.h"

enum { MODEL_BYTES = INGOT_MODEL_BYTES(sizeof(void *)) };

_Static_assert(sizeof(open_model) <= MODEL_BYTES, "ingot.h tells the size of a model");

const char *ingot_version(void)
{
    return INGOT_VERSION;
}

static ingot_status load(arena_call *call, const void *data, size_t bytes,
                         const ingot_model_options *given, ingot_model *handle)
{
    ingot_model_options options = given ? *given : (ingot_model_options){0};
    open_model *model = arena_allocate(call, 1, MODEL_BYTES);

    if (!model)
        return INGOT_NO_MEMORY;
    TRY(PADDED_OPTIONS_CHECK(&options, call->error));
    if (options.copy > 0 && bytes) {
        void *copy = arena_take_block(call, bytes);
        if (!copy)
            return INGOT_NO_MEMORY;
        data = memcpy(copy, data, bytes);
    }
    TRY(flat_open(data, bytes, &model->file, call->error));
    if (options.verify_weights > 0)
        TRY(flat_verify_weights(&model->file, call->error));
    if (HAS_OPERATOR(OP_CUSTOM))
        TRY(model_copy_custom(call, &options, model));
    if (options.allow_missing_operators <= 0)
        TRY(model_check_custom(model, call->error));
    *handle = (ingot_model){call->arena, call->generation, model};
    return INGOT_OK;
}

static ingot_status load_file(arena_call *call, const char *path,
                              const ingot_model_options *options, ingot_model *handle)
{
    os_mapping *mapping = NULL;

    TRY(arena_map(call, path, &mapping));

    ingot_status status = load(call, mapping->data, mapping->bytes, options, handle);
    if (status != INGOT_OK)
        report_prepend(call->error, "%s: ", path);
    if (options && options->copy > 0)
        os_unmap(mapping);
    return status;
}

static ingot_status load_from(arena_call *call, const model_origin *origin,
                              const ingot_model_options *options, ingot_model *handle)
{
    if (origin->path && !HAS_OS)
        return FAIL(call->error, INGOT_UNSUPPORTED, "this build has no files");
    if (origin->path)
        return load_file(call, origin->path, options, handle);
    if (!origin->data)
        return FAIL(call->error, INGOT_BAD_ARGUMENT, "the model's path or data is NULL");
    if (origin->owner)
        TRY(arena_depend_on(call, origin->owner, origin->generation));
    return load(call, origin->data, origin->bytes, options, handle);
}

ingot_status model_create(ingot_arena *arena, model_origin origin,
                          const ingot_model_options *options, ingot_model *handle,
                          ingot_error *error)
{
    ingot_model made = {0};
    arena_call call;

    if (!handle)
        return FAIL(error, INGOT_BAD_ARGUMENT, "the place for the model's handle is NULL");
    *handle = made;
    TRY(arena_begin(&call, arena, error));
    TRY(arena_leave(&call, load_from(&call, &origin, options, &made)));
    *handle = made;
    return INGOT_OK;
}

ingot_status ingot_model_open(ingot_arena *arena, const char *path,
                              const ingot_model_options *options, ingot_model *model,
                              ingot_error *error)
{
    return model_create(arena, (model_origin){.path = path}, options, model, error);
}

ingot_status ingot_model_from_memory(ingot_arena *arena, const void *data, size_t bytes,
                                     const ingot_model_options *options, ingot_model *model,
                                     ingot_error *error)
{
    return model_create(arena, (model_origin){.data = data, .bytes = bytes}, options, model, error);
}
