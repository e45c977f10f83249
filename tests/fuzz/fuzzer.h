/* What libFuzzer calls with each input. It returns 0, and aborts where a promise is broken. */
#ifndef INGOT_FUZZER_H
#define INGOT_FUZZER_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes);

#endif
