/* The command line's readers of text, tables, JSON, sounds and saved vectors, and its names for
 * wrong files. What is read must have the type of its port. */
#include <stdlib.h>

#include "formats/source/wrong_file.h"
#include "tests/fuzz/fuzzer.h"
#include "tools/cli/data/text.h"
#include "tools/cli/embed/saved_vectors.h"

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
    else if (list_text_members(file, &members) == INGOT_OK)
        for (const input_file *member = members.first; member; member = member->next)
            try_reader(member, member->json ? read_json : read_csv);
}

static void try_vectors(arena_call *memory, const void *data, size_t bytes)
{
    static const ingot_text lines[] = {{.data = "dog", .bytes = 3}, {.data = "cat", .bytes = 3}};
    saved_vectors saved;
    ingot_text_info info;
    float vector[2];
    bool is_found = false;

    if (saved_vectors_read(memory, data, bytes, COUNT_OF(vector), &saved) != INGOT_OK)
        return;
    for (size_t i = 0; *saved.stamp.magic && i < COUNT_OF(lines); i++)
        (void)saved_vectors_find(&saved, lines[i], vector, &info, &is_found);
    if (saved.rows)
        saved_vectors_copy(&saved, saved.rows - 1, 1, vector);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    const char *names[] = {"a", "b"};
    cli program = {.options = {.quantize = true,
                               .has_decimal_point = (int32_t)(bytes % 3) - 1,
                               .decoding = {bytes % 11 ? NULL : "SHIFT_JIS", (int32_t)(bytes % 2)},
                               .skips_lines = bytes % 5 == 0,
                               .skipped_lines = bytes % 5 ? 0 : bytes % 4}};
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
    for (size_t i = 0; i < COUNT_OF(ports) * (COUNT_OF(names) + 1); i++) {
        file.port = &ports[i % COUNT_OF(ports)];
        file.columns = (word_list){names, i / COUNT_OF(ports)};
        try_file(&file);
    }
    try_vectors(&program.memory, data, bytes);
    arena_leave(&program.memory, INGOT_OK);
    ingot_arena_destroy(arena);
    return 0;
}
