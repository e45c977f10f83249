/* The types and shapes of all of a converted model's tensors, without a run. The file stores few of
 * them, so its nodes go through the converter's graph builder again, which copes with free sizes.
 */
#ifndef INGOT_INFO_SHAPES_H
#define INGOT_INFO_SHAPES_H

#include "formats/flat/reader.h"
#include "tools/cli/base/cli.h"
#include "tools/convert/pipeline.h"

/* It points into itself, and so must stay where it is. */
typedef struct {
    const flat_model *file;
    model_source no_source;
    conversion work;
    graph_value **values; /* by the tensors' numbers; of no type where nothing can be told */
    uint32_t *openers;    /* by node: for a marker that ends a range, the one that began it */
} model_shapes;

/* The sizes of --dim are fixed, and the others stay free. It fails if markers do not pair up. */
ingot_status infer_shapes(cli *program, const flat_model *file, model_shapes *shapes);

#endif
