#include "formats/graph/import_options.h"

#include <string.h>

void fix_input_sizes(const import_options *options, graph_port *input)
{
    for (int axis = 0; axis < input->shape.rank; axis++) {
        const char *symbol = input->symbols[axis];
        for (size_t i = 0; i < options->dimension_count && symbol && *symbol; i++) {
            if (strcmp(symbol, options->dimensions[i].name) == 0) {
                options->dimensions[i].is_used = true;
                input->shape.dims[axis] = options->dimensions[i].size;
            }
        }
    }
    if (options->wants_fixed_sizes && input->shape.rank > 0 && input->shape.dims[0] < 0)
        input->shape.dims[0] = 1; /* the batch */
}
