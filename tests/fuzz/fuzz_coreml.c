/* The Core ML importer. An input is a model, and after WEIGHTS_MARK, if it has that, its weights.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "formats/base/report.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/fuzz/trial.h"

#define WEIGHTS_MARK "WEIGHTS:"

enum { PATH_BYTES = 1024 };

static void convert_beside(const uint8_t *model, size_t bytes, const uint8_t *weights,
                           size_t weight_bytes)
{
    char paths[3][PATH_BYTES] = {""};

    text_append(paths[0], PATH_BYTES, "%s/ingot-fuzz-XXXXXX",
                getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    if (!mkdtemp(paths[0]))
        abort();
    text_append(paths[1], PATH_BYTES, "%s/weights", paths[0]);
    text_append(paths[2], PATH_BYTES, "%s/weight.bin", paths[1]);

    FILE *file = mkdir(paths[1], S_IRWXU) == 0 ? fopen(paths[2], "wb") : NULL;
    if (!file || fwrite(weights, 1, weight_bytes, file) != weight_bytes || fclose(file) != 0)
        abort();
    trial_convert(model, bytes, paths[0]);
    for (size_t i = COUNT_OF(paths); i--;)
        (void)remove(paths[i]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    size_t mark = strlen(WEIGHTS_MARK);

    for (size_t at = 0; at + mark <= bytes; at++) {
        if (data[at] == *WEIGHTS_MARK && memcmp(data + at, WEIGHTS_MARK, mark) == 0) {
            convert_beside(data, at, data + at + mark, bytes - at - mark);
            return 0;
        }
    }
    trial_convert(data, bytes, NULL);
    return 0;
}
