/* The ONNX importer, the passes and the writer. With no folder given, it opens no weights. */
#include "tests/fuzz/fuzzer.h"
#include "tests/fuzz/trial.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    trial_convert(data, bytes, NULL);
    return 0;
}
