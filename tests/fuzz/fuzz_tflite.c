/* The TFLite importer. An input without its identifier would go to another one. */
#include "formats/tflite/tflite.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/fuzz/trial.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    if (tflite_is_model(data, bytes))
        trial_convert(data, bytes, NULL);
    return 0;
}
