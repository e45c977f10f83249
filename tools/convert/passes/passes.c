#include "tools/convert/passes/passes.h"

#define PASS_ROW(name, flag, rule) {flag, rule},
static const struct {
    uint32_t flag;
    rewrite_rule *rule;
} pass_table[] = {PASS_LIST(PASS_ROW)};

static uint32_t passes_to_skip(const ingot_convert_options *options)
{
    bool stays_small = options->prefer_size > 0 || options->target || options->weights;

    return options->skipped_passes | (stays_small ? INGOT_PASS_WINOGRAD : 0) |
           (options->target ? INGOT_PASS_BOTTLENECKS : 0);
}

ingot_status run_passes(model_graph *graph, const ingot_convert_options *options)
{
    graph->weight_type = options->weights;
    for (size_t i = 0; i < COUNT_OF(pass_table); i++)
        if (!(passes_to_skip(options) & pass_table[i].flag))
            graph_rewrite(graph, pass_table[i].rule);
    return graph->status;
}
