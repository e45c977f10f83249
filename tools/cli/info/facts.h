/* What `ingot info` tells of a model. */
#ifndef INGOT_FACTS_H
#define INGOT_FACTS_H

#include "tools/cli/model/tally.h"

typedef struct {
    const loaded_model *model;
    operator_tally operators;
    ingot_metadata *metadata;
    bool is_embedder;
    ingot_embedder_info embedder;
    bool was_asked_to_verify;
    bool is_verified;
    const ingot_tensor *examples; /* one for each input */
    ingot_plan plan;              /* for those, unless the next says why there is none */
    ingot_error no_plan;
} model_facts;

ingot_status gather_facts(cli *program, loaded_model *model, model_facts *facts);

void print_facts(const model_facts *facts);
void print_json_facts(const model_facts *facts);

#endif
