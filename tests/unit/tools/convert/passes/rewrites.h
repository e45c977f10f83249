/* What the tests of the passes assert. */
#ifndef INGOT_TEST_REWRITES_H
#define INGOT_TEST_REWRITES_H

#include "tests/unit/runtime/ops/nodes.h"

/* The model converts to these operators, and gives these outputs with the passes and without. */
static inline void assert_rewritten(const char *model, const char *operators, const char *inputs,
                                    const char *outputs)
{
    /* Programs would hide the nodes that a pass has left alone. */
    ingot_convert_options options = {.skipped_passes = INGOT_PASS_PROGRAMS};

    ck_assert_str_eq(operators_of(model, &options), operators);
    assert_model_gives(model, inputs, outputs);
}

#endif
