/* Checking and combining recipes for pictures and sounds. */
#ifndef INGOT_SOURCE_PREPROCESSING_H
#define INGOT_SOURCE_PREPROCESSING_H

#include "formats/base/report.h"

/* The choice that names the step of a recipe that `is_unsupported`. */
#define UNSUPPORTED_STEP "unsupported"

enum { LONGEST_PICTURE_SIDE = 1 << 16 };

/* Fails with INGOT_BAD_ARGUMENT for one that cannot be followed. */
ingot_status preprocessing_check(const ingot_preprocessing *recipe, ingot_error *error);

/* What `given` says, and where it is silent `base`. A size to resize to replaces the crop too.
 * A size, a scale, a mean or a rate is a recipe of the user's own, and replaces an unsupported one.
 */
ingot_preprocessing preprocessing_override(ingot_preprocessing base,
                                           const ingot_preprocessing *given);

bool preprocessing_is_empty(const ingot_preprocessing *recipe);

/* The scale, or the one that the mean and the deviation imply; 0 if that is not known. */
double preprocessing_scale(const ingot_preprocessing *recipe);

/* Pillow's name for an INGOT_FILTER_, or NULL. */
const char *filter_name(uint32_t filter);

/* Whether it tells what a picture's samples become. */
static inline bool preprocessing_normalizes(const ingot_preprocessing *recipe)
{
    return recipe->scale != 0 || recipe->deviation[0] != 0;
}

#endif
