/* Each function's type. A call would still compile after many a change that breaks a binary. */
#include "expect.h"

#ifndef INGOT_API
#error "a plug-in may use INGOT_API"
#endif

#define SIGNATURE(result, name, ...) \
    PIN(#name, __builtin_types_compatible_p(__typeof__(name), result(__VA_ARGS__)))

static const pin signatures[] = {
    SIGNATURE(const char *, ingot_version, void),
    SIGNATURE(const char *, ingot_status_text, ingot_status),
    SIGNATURE(const char *, ingot_type_name, ingot_type),
    SIGNATURE(uint32_t, ingot_type_bits, ingot_type),
    SIGNATURE(ingot_arena *, ingot_arena_create, const ingot_arena_options *),
    SIGNATURE(ingot_arena *, ingot_arena_from_buffer, void *, size_t, const ingot_arena_options *),
    SIGNATURE(ingot_status, ingot_arena_reset, ingot_arena *),
    SIGNATURE(void, ingot_arena_destroy, ingot_arena *),
    SIGNATURE(size_t, ingot_arena_used, ingot_arena *),
    SIGNATURE(const ingot_custom_operator *, ingot_plugin_v1, size_t *),
    SIGNATURE(ingot_status, ingot_model_open, ingot_arena *, const char *,
              const ingot_model_options *, ingot_model *, ingot_error *),
    SIGNATURE(ingot_status, ingot_model_from_memory, ingot_arena *, const void *, size_t,
              const ingot_model_options *, ingot_model *, ingot_error *),
    SIGNATURE(ingot_status, ingot_model_describe, ingot_model, ingot_model_info *, ingot_error *),
    SIGNATURE(ingot_status, ingot_model_input, ingot_model, size_t, ingot_port *, ingot_error *),
    SIGNATURE(ingot_status, ingot_model_output, ingot_model, size_t, ingot_port *, ingot_error *),
    SIGNATURE(ingot_status, ingot_model_label, ingot_model, size_t, size_t, const char **,
              ingot_error *),
    SIGNATURE(ingot_status, ingot_model_node, ingot_model, size_t, ingot_node_info *,
              ingot_error *),
    SIGNATURE(ingot_status, ingot_model_metadata, ingot_model, size_t, ingot_metadata *,
              ingot_error *),
    SIGNATURE(ingot_status, ingot_model_preprocessing, ingot_model, ingot_preprocessing *,
              ingot_error *),
    SIGNATURE(const char *, ingot_kernel_set, size_t),
    SIGNATURE(ingot_status, ingot_session_create, ingot_arena *, ingot_model,
              const ingot_session_options *, ingot_session *, ingot_error *),
    SIGNATURE(ingot_status, ingot_session_describe, ingot_session, ingot_session_info *,
              ingot_error *),
    SIGNATURE(ingot_status, ingot_session_plan, ingot_session, const ingot_tensor *, size_t,
              ingot_tensor *, size_t, ingot_plan *, ingot_error *),
    SIGNATURE(ingot_status, ingot_run, ingot_session, const ingot_tensor *, size_t, ingot_tensor *,
              size_t, const ingot_run_options *, ingot_error *),
    SIGNATURE(ingot_status, ingot_session_outputs, ingot_session, ingot_tensor *, size_t,
              ingot_error *),
    SIGNATURE(ingot_status, ingot_session_reset_state, ingot_session, ingot_error *),
    SIGNATURE(ingot_status, ingot_model_embedder, ingot_model, ingot_embedder_info *,
              ingot_error *),
    SIGNATURE(ingot_status, ingot_embed, ingot_session, const ingot_text *, size_t, float *, size_t,
              ingot_text_info *, const ingot_embed_options *, ingot_error *),
    SIGNATURE(ingot_status, ingot_tokenize, ingot_session, ingot_text, uint32_t *, size_t,
              ingot_text_info *, const ingot_tokenize_options *, ingot_error *),
    SIGNATURE(const ingot_importer *, ingot_text_importer, void),
    SIGNATURE(ingot_status, ingot_convert_to_file, ingot_arena *, const char *, const char *,
              const ingot_convert_options *, ingot_error *),
    SIGNATURE(ingot_status, ingot_convert_to_c, ingot_arena *, const char *, const char *,
              const ingot_convert_options *, ingot_error *),
    SIGNATURE(ingot_status, ingot_convert_to_memory, ingot_arena *, const char *,
              const ingot_convert_options *, ingot_converted *, ingot_error *),
    SIGNATURE(ingot_status, ingot_convert_from_memory, ingot_arena *, const void *, size_t,
              const ingot_convert_options *, ingot_converted *, ingot_error *),
    SIGNATURE(ingot_status, ingot_convert_cached, ingot_arena *, const char *, const char *,
              const ingot_convert_options *, ingot_converted *, ingot_error *),
    SIGNATURE(ingot_status, ingot_converted_open, ingot_arena *, const ingot_converted *,
              const ingot_model_options *, ingot_model *, ingot_error *),
};

void check_signatures(void)
{
    EXPECT_PINS(signatures);
}
