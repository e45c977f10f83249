/* Non-maximum suppression among boxes that each have a score for every class. */
#ifndef INGOT_BOXES_H
#define INGOT_BOXES_H

#include "formats/graph/expressions.h"

typedef struct {
    graph_value *boxes;  /* [batch, boxes, 4]: a centre, then two sizes */
    graph_value *scores; /* [batch, boxes, classes]; a box counts by its best class */
    graph_value *most;   /* i64 */
    graph_value *overlap_limit;
    graph_value *least_score; /* a box with a lower one is left out */
    bool is_per_class;        /* a box hides only those of its own class */
} box_choice;

/* i64[batch, min(most, boxes)]: the boxes that are kept, the best first, and then -1. */
graph_value *graph_choose_boxes(model_graph *graph, const box_choice *choice);

#endif
