#include "tests/unit/formats/hub/weights.h"

#include <string.h>

weight_bench *begin_weight_bench(void)
{
    weight_bench *bench = test_allocate(sizeof *bench);

    bench->arena = ingot_arena_create(NULL);
    ASSERT_OK(arena_begin(&bench->call, bench->arena, &bench->error), bench->error);
    bench->source.call = &bench->call;
    pipeline_begin(&bench->work, &bench->source);
    bench->graph = &bench->work.graph;
    return bench;
}

void end_weight_bench(weight_bench *bench)
{
    arena_leave(&bench->call, INGOT_OK);
    ingot_arena_destroy(bench->arena);
}

static json_text with_double_quotes(const char *text)
{
    char *copy = test_format("%s", text);

    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';
    return (json_text){copy, strlen(copy)};
}

const json_value *bench_json(weight_bench *bench, const char *text)
{
    json_memory memory = {bench->graph->host.allocate, bench->graph->host.context};
    const json_value *root = NULL;

    ASSERT_OK(json_parse(with_double_quotes(text), memory, &root, &bench->error), bench->error);
    return root;
}

byte_string safetensors_with_header(const char *header, const void *data, size_t bytes)
{
    json_text text = with_double_quotes(header);
    uint64_t length = text.size;
    uint8_t *file = test_allocate(sizeof length + text.size + bytes);

    memcpy(file, &length, sizeof length);
    memcpy(file + sizeof length, text.data, text.size);
    memcpy(file + sizeof length + text.size, data, bytes);
    return (byte_string){file, sizeof length + text.size + bytes};
}
