/* Which outputs a list of labels can name. */
#ifndef INGOT_SOURCE_CLASSES_H
#define INGOT_SOURCE_CLASSES_H

#include "formats/base/report.h"
#include "formats/base/shape.h"

/* The places that an output's labels would name: those of its last axis, though classes may also
 * come as [N,1000,1,1]. Negative if that is not known. */
int64_t class_count_of(const tensor_shape *shape);

/* Reports that so many labels suit no output. `classes` is the first output's class_count_of. */
ingot_status refuse_labels(size_t count, const char *output, int64_t classes, ingot_error *error);

#endif
