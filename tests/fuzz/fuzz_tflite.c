/* The TFLite importer. An input without its identifier would go to another one. */
#include "formats/tflite/schema.h"
#include "formats/wire/flatbuffer.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/fuzz/trial.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    if (fb_has_identifier(data, bytes, TFLITE_IDENTIFIER))
        trial_convert(data, bytes, NULL);
    return 0;
}
