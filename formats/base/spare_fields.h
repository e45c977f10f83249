/* A caller that was built for a later release may set options that this one would not know of. */
#ifndef INGOT_BASE_SPARE_FIELDS_H
#define INGOT_BASE_SPARE_FIELDS_H

#include "formats/base/report.h"

/* Fails unless a struct's `reserved` fields are zero. */
#define OPTIONS_CHECK(options, error) \
    check_reserved((options)->reserved, COUNT_OF((options)->reserved), error)

/* The same for a struct that has `unused` too, which a selective build has no room to check. */
#define PADDED_OPTIONS_CHECK(options, error) \
    (IS_WHOLE && (options)->unused ? refuse_spare_field(error) : OPTIONS_CHECK(options, error))

static inline ingot_status refuse_spare_field(ingot_error *error)
{
    return FAIL(error, INGOT_BAD_ARGUMENT, "the options' reserved or unused fields are not zero");
}

static inline ingot_status check_reserved(const uint64_t *reserved, size_t count,
                                          ingot_error *error)
{
    for (size_t i = 0; i < count; i++)
        if (reserved[i])
            return refuse_spare_field(error);
    return INGOT_OK;
}

#endif
