/* ingot info */
#include "tools/cli/info/dot.h"
#include "tools/cli/info/facts.h"
#include "tools/cli/info/tensor_list.h"

ingot_status info_command(cli *program)
{
    const cli_options *options = &program->options;
    loaded_model model;
    model_facts facts;

    if (options->dot && (options->json || options->tensors))
        return USAGE_ERROR(program, "--dot does not go with %s",
                           options->json ? "--json" : "--tensors");
    TRY(load_model(program, TO_DESCRIBE, &model));
    if (options->dot)
        return print_dot(program, &model);
    if (options->tensors)
        return print_tensor_list(program, &model);
    TRY(gather_facts(program, &model, &facts));
    if (options->json)
        print_json_facts(&facts);
    else
        print_facts(&facts);
    return INGOT_OK;
}
