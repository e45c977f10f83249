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

enum { KEPT_BOXES, KEPT_SCORES, KEPT_INDICES, KEPT_COUNTS, KEPT_RESULT_COUNT };

/* The same as results of a fixed size: `most` boxes and their scores, padded with zeros; their
 * indices, padded with -1; and how many are real. Where no box scores enough, the best is kept. */
void graph_keep_boxes(model_graph *graph, const box_choice *choice,
                      graph_value *results[KEPT_RESULT_COUNT]);

#endif
