#include "tools/cli/model/session.h"

ingot_status create_session(cli *program, loaded_model *model)
{
    const cli_options *given = &program->options;
    ingot_session_options options = {
        .threads = given->threads, .kernels = given->kernels, .seed = given->seed};

    return ingot_session_create(program->arena, model->handle, &options, &model->session,
                                &program->error);
}
