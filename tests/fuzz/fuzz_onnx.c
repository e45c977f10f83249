/* The ONNX importer, the passes and the writer. What they make must open, and is then run. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/fuzz/fuzzer.h"
#include "tests/fuzz/trial.h"
#include "tests/fuzz/watchdog.h"
#include "tools/convert/ingot_convert.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    /* The length chooses, so that every input is a plain ONNX file. With no folder given, the
     * converter opens no external weights. */
    ingot_convert_options options = {.allow_custom = bytes % 4 != 0};
    ingot_arena *arena = trial_arena();
    ingot_converted converted;
    ingot_error error;

    watchdog_start(arena);
    ingot_status status = ingot_convert_memory(arena, data, bytes, &options, &converted, &error);
    if (!watchdog_stop() && status == INGOT_OK &&
        trial_run(converted.data, converted.bytes, &error) != INGOT_OK) {
        fprintf(stderr, "the converted model does not open: %s\n", error.message);
        abort();
    }
    ingot_arena_destroy(arena);
    return 0;
}
