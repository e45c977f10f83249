/* Converting to a file, to C, or to memory. */
#include "runtime/model/model.h"
#include "tools/convert/columns.h"
#include "tools/convert/firmware/emit_c.h"

/* One of `path` and `data` is the source; without a `destination`, the result goes to memory. */
typedef struct {
    const char *path;
    const void *data;
    size_t bytes;
    const char *destination;
    bool emits_c; /* so the destination is a prefix */
    ingot_convert_options options;
} request;

static ingot_status write_to_block(arena_call *call, const flat_image *image,
                                   ingot_converted *result)
{
    size_t bytes = (size_t)image->head->file_bytes;
    char *block = arena_take_block(call, bytes);

    if (!block)
        return INGOT_NO_MEMORY;
    *result = (ingot_converted){
        .data = block, .bytes = bytes, .arena = call->arena, .generation = call->generation};
    flat_write_to_memory(image, block);
    return INGOT_OK;
}

static ingot_status convert(arena_call *call, const request *asked, ingot_converted *result)
{
    model_source source = {
        .call = call, .folder = asked->options.folder, .data = asked->data, .bytes = asked->bytes};
    ingot_convert_options options = asked->options;
    conversion work;

    if (asked->emits_c && !options.target)
        options.target = THIS_MACHINE;
    TRY(pipeline_check_options(&options, call->error));
    TRY(columns_check(call, &options));
    if (!asked->data)
        TRY(pipeline_open(call, asked->path, &options, &source));
    TRY(pipeline_build(&work, &source, &options));
    TRY(columns_store(&work.graph, &options));
    TRY(pipeline_lay_out(&work, &options));
    if (asked->emits_c)
        TRY(emit_c(&work, asked->destination));
    else if (asked->destination)
        TRY(pipeline_write(&work, asked->destination));
    else
        TRY(write_to_block(call, &work.image, result));
    arena_rewind(call, (void *)result->data);
    return INGOT_OK;
}

static ingot_status serve(ingot_arena *arena, request asked, const ingot_convert_options *options,
                          ingot_converted *result, ingot_error *error)
{
    ingot_converted made = {0};
    arena_call call;

    if (!asked.destination && !result)
        return FAIL(error, INGOT_BAD_ARGUMENT, "the destination is NULL");
    if (result)
        *result = made;
    if (options)
        asked.options = *options;
    TRY(arena_begin(&call, arena, error));
    TRY(arena_leave(&call, convert(&call, &asked, &made)));
    if (result)
        *result = made;
    return INGOT_OK;
}

ingot_status ingot_convert_to_file(ingot_arena *arena, const char *source, const char *destination,
                                   const ingot_convert_options *options, ingot_error *error)
{
    return serve(arena, (request){.path = source, .destination = destination}, options, NULL,
                 error);
}

ingot_status ingot_convert_to_c(ingot_arena *arena, const char *source, const char *prefix,
                                const ingot_convert_options *options, ingot_error *error)
{
    return serve(arena, (request){.path = source, .destination = prefix, .emits_c = true}, options,
                 NULL, error);
}

ingot_status ingot_convert_to_memory(ingot_arena *arena, const char *source,
                                     const ingot_convert_options *options, ingot_converted *result,
                                     ingot_error *error)
{
    return serve(arena, (request){.path = source}, options, result, error);
}

ingot_status ingot_convert_from_memory(ingot_arena *arena, const void *source, size_t bytes,
                                       const ingot_convert_options *options,
                                       ingot_converted *result, ingot_error *error)
{
    return serve(arena, (request){.data = source, .bytes = bytes}, options, result, error);
}

ingot_status ingot_converted_open(ingot_arena *arena, const ingot_converted *converted,
                                  const ingot_model_options *options, ingot_model *model,
                                  ingot_error *error)
{
    ingot_converted given = converted ? *converted : (ingot_converted){0};

    return model_create(
        arena, (model_origin){NULL, given.data, given.bytes, given.arena, given.generation},
        options, model, error);
}
