/* A caller that was built for a later release may set options that this one would not know of. */
#ifndef INGOT_OPTIONS_H
#define INGOT_OPTIONS_H

#include "formats/flat/report.h"

#define OPTIONS_CHECK(options, error) \
    check_reserved((options)->reserved, COUNT_OF((options)->reserved), error)

static inline ingot_status check_reserved(const uint64_t *reserved, size_t count,
                                          ingot_error *error)
{
    for (size_t i = 0; i < count; i++)
        if (reserved[i])
            return FAIL(error, INGOT_BAD_ARGUMENT, "the options' reserved fields are not zero");
    return INGOT_OK;
}

#endif
