/* What the tests of the passes assert. */
#ifndef INGOT_TEST_REWRITES_H
#define INGOT_TEST_REWRITES_H

#include "tests/unit/runtime/ops/nodes.h"

/* The model converts to these operators, and gives these outputs with the passes and without. */
static inline void assert_rewritten(const char *model, const char *operators, const char *inputs,
                                    const char *outputs)
{
    ck_assert_str_eq(operators_of(model, NULL), operators);
    assert_model_gives(model, inputs, outputs);
}

#endif
