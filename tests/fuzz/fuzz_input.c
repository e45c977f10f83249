/* The command line's readers of tables, JSON and sounds, and its names for wrong files. What is
 * read must have the type of its port. */
#include <stdlib.h>

#include "formats/graph/wrong_file.h"
#include "tests/fuzz/fuzzer.h"
#include "tools/cli/data/text.h"

static const ingot_port ports[] = {
    {.name = "x", .type = INGOT_F32, .rank = 2, .shape = {-1, -1}},
    {.name = "x", .type = INGOT_I64, .rank = 3, .shape = {-1, 1, 2}},
    {.name = "x", .type = INGOT_I8, .rank = -1, .scale = 0.5f, .zero_point = 3},
    {.name = "x", .type = INGOT_I16, .rank = 1, .shape = {-1}},
};

static void try_reader(const input_file *file,
                       ingot_status (*read)(const input_file *, ingot_tensor *))
{
    ingot_tensor tensor = {0};

    if (read(file, &tensor) == INGOT_OK && (tensor.type != file->port->type || !tensor.data))
        abort();
}

static void try_file(const input_file *file)
{
    input_list members = {0};

    if (is_wav(file->data, file->bytes))
        try_reader(file, read_wav);
    else if (is_json(file) && list_json_members(file, &members) == INGOT_OK)
        for (const input_file *member = members.first; member; member = member->next)
            try_reader(member, read_json);
    else if (is_text(file->data, file->bytes))
        try_reader(file, read_csv);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    cli program = {.options = {.quantize = true, .has_decimal_point = (int32_t)(bytes % 3) - 1}};
    loaded_model model = {.preprocessing = {.sample_rate = bytes % 7 ? 0 : 16000,
                                            .standardize = (int32_t)(bytes % 2)}};
    input_file file = {
        .program = &program, .model = &model, .path = "", .data = data, .bytes = bytes};

    (void)refuse_as_model("", data, bytes, &program.error);
    if (refuse_as_input("", data, bytes, &program.error) != INGOT_OK)
        return 0;

    ingot_arena *arena = ingot_arena_create(NULL);
    if (!arena || arena_begin(&program.memory, arena, &program.error) != INGOT_OK)
        abort();
    for (file.port = ports; file.port < ports + COUNT_OF(ports); file.port++)
        try_file(&file);
    arena_leave(&program.memory, INGOT_OK);
    ingot_arena_destroy(arena);
    return 0;
}
