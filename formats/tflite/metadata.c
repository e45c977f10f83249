/* The FlatBuffer in which a model describes its ports, and the files that are zipped on to its end.
 * The model runs without them, so what is damaged here is passed over. */
#include <math.h>
#include <string.h>

#include "formats/source/classes.h"
#include "formats/tflite/subgraph.h"
#include "formats/wire/zip.h"

#define METADATA_IDENTIFIER "M001"

/* clang-format off */
enum { META_MODEL_SUBGRAPHS = 3 };
enum { META_SUBGRAPH_INPUTS = 2, META_SUBGRAPH_OUTPUTS };
enum { META_TENSOR_CONTENT = 3, META_TENSOR_STEPS, META_TENSOR_FILES = 6 };
enum { META_UNION_KIND, META_UNION_VALUE };
enum { META_CONTENT_IMAGE = 2, META_CONTENT_AUDIO = 4 };
enum { META_AUDIO_SAMPLE_RATE };
enum { META_STEP_NORMALIZATION = 1, META_STEP_CALIBRATION, META_STEP_THRESHOLD };
enum { META_NORMALIZATION_MEAN, META_NORMALIZATION_DEVIATION };
enum { META_FILE_NAME, META_FILE_KIND = 2 };
enum { META_FILE_AXIS_LABELS = 2, META_FILE_VALUE_LABELS };
/* clang-format on */

/* Adds a step after those in the recipe. False if it is not a normalization of 1 or 3 channels. */
static bool add_normalization(fb_table step, ingot_preprocessing *recipe)
{
    fb_table options = fb_child(step, META_UNION_VALUE);
    fb_vector means = fb_vector_of(options, META_NORMALIZATION_MEAN, sizeof(float));
    fb_vector deviations = fb_vector_of(options, META_NORMALIZATION_DEVIATION, sizeof(float));

    if (fb_byte(step, META_UNION_KIND) != META_STEP_NORMALIZATION ||
        (means.count != 1 && means.count != 3) || (deviations.count != 1 && deviations.count != 3))
        return false;
    for (size_t i = 0; i < 3; i++) {
        recipe->mean[i] += fb_float_at(means, i % means.count) * recipe->deviation[i];
        recipe->deviation[i] *= fb_float_at(deviations, i % deviations.count);
        if (!isfinite(recipe->mean[i]) || !isnormal(recipe->deviation[i]))
            return false;
    }
    return true;
}

/* A uint8 picture's normalization is that of its float twin; it takes the samples themselves. One
 * step that cannot be followed leaves the whole recipe unknown. */
static void describe_input(fb_table tensor, const graph_port *port, ingot_preprocessing *recipe)
{
    fb_table content = fb_child(tensor, META_TENSOR_CONTENT);
    fb_vector steps = fb_vector_of(tensor, META_TENSOR_STEPS, FB_TABLE);
    uint8_t kind = fb_byte(content, META_UNION_KIND);
    ingot_preprocessing found = {.scale = 1, .deviation = {1, 1, 1}};

    if (kind == META_CONTENT_AUDIO)
        recipe->sample_rate =
            (uint32_t)fb_int32(fb_child(content, META_UNION_VALUE), META_AUDIO_SAMPLE_RATE, 0);
    if (kind != META_CONTENT_IMAGE || port->type == INGOT_U8 || !steps.count)
        return;
    for (size_t i = 0; i < steps.count; i++)
        if (!add_normalization(fb_table_at(steps, i), &found))
            return;
    *recipe = found;
}

/* A threshold only tells which results an app should show. */
static bool changes_values(fb_table step)
{
    uint8_t kind = fb_byte(step, META_UNION_KIND);
    ingot_preprocessing effect = {.deviation = {1, 1, 1}};

    if (!add_normalization(step, &effect))
        return kind && kind != META_STEP_THRESHOLD;
    for (size_t i = 0; i < 3; i++)
        if (effect.mean[i] != 0 || effect.deviation[i] != 1)
            return true;
    return false;
}

/* Google's task libraries apply such steps and its interpreter does not, so the user must choose.
 */
static void refuse_output_steps(model_graph *graph, fb_table tensor, const graph_port *port)
{
    fb_vector steps = fb_vector_of(tensor, META_TENSOR_STEPS, FB_TABLE);

    for (size_t i = 0; i < steps.count; i++) {
        fb_table step = fb_table_at(steps, i);
        uint8_t kind = fb_byte(step, META_UNION_KIND);
        if (!changes_values(step) || steps.file->is_damaged)
            continue;

        const char *name = kind == META_STEP_NORMALIZATION ? "NormalizationOptions"
                           : kind == META_STEP_CALIBRATION
                               ? "ScoreCalibrationOptions"
                               : graph_numbered_text(graph, "a process unit of kind ", kind);
        (void)GRAPH_FAIL(
            graph, INGOT_UNSUPPORTED,
            "output \"%s\": its metadata asks for %s, which is not supported; name the "
            "outputs in --outputs to get them without that",
            port->name, name);
    }
}

/* Its bytes are 0 if there is none. */
static zip_member find_zipped(const fb_file *file, fb_vector name)
{
    zip_reader reader;
    zip_member member;

    if (zip_open(file->data, file->size, &reader, NULL) != INGOT_OK)
        return (zip_member){0};
    for (size_t read = 0; reader.left && read <= file->size; read += member.bytes) {
        if (zip_next(&reader, &member, NULL) != INGOT_OK)
            break;
        if (name.count && member.name_length == name.count &&
            memcmp(member.name, name.data, name.count) == 0)
            return member;
    }
    return (zip_member){0};
}

static label_list split_labels(model_graph *graph, zip_member file)
{
    char *text = graph_allocate(graph, file.bytes + 1, 1);
    size_t count = 0;

    if (!text || !file.bytes)
        return (label_list){0};
    memcpy(text, file.data, file.bytes);
    for (size_t i = 0; i < file.bytes; i++)
        count += text[i] == '\n' || i == file.bytes - 1;

    const char **labels = graph_allocate(graph, count, sizeof *labels);
    for (size_t i = 0; labels && i < count; i++) {
        size_t length = strcspn(text, "\n");
        labels[i] = text;
        text[strcspn(text, "\r\n")] = '\0';
        text += length + 1;
    }
    return (label_list){labels, labels ? count : 0};
}

/* Of several files, which are then in several languages, the first is the default. */
static void describe_output(model_graph *graph, const fb_file *file, fb_table tensor,
                            graph_port *port)
{
    fb_vector files = fb_vector_of(tensor, META_TENSOR_FILES, FB_TABLE);

    for (size_t i = 0; i < files.count; i++) {
        fb_table entry = fb_table_at(files, i);
        uint8_t kind = fb_byte(entry, META_FILE_KIND);
        if (kind != META_FILE_AXIS_LABELS && kind != META_FILE_VALUE_LABELS)
            continue;

        label_list labels =
            split_labels(graph, find_zipped(file, fb_vector_of(entry, META_FILE_NAME, 1)));
        if (labels.count && kind == META_FILE_VALUE_LABELS)
            port->flags |= INGOT_PORT_CLASS;
        if (kind == META_FILE_VALUE_LABELS || class_count_of(&port->shape) == (int64_t)labels.count)
            port->labels = labels;
        return;
    }
}

void tflite_apply_metadata(const tflite_importer *importer, const fb_file *file)
{
    enum { MOST_DESCRIBED_OUTPUTS = 16 }; /* since each may search the whole archive */
    model_graph *graph = importer->graph;
    fb_file metadata = {.data = importer->model.metadata.data,
                        .size = importer->model.metadata.count};

    if (!fb_has_identifier(metadata.data, metadata.size, METADATA_IDENTIFIER))
        return;

    fb_table subgraph =
        fb_table_at(fb_vector_of(fb_root(&metadata), META_MODEL_SUBGRAPHS, FB_TABLE), 0);
    fb_vector inputs = fb_vector_of(subgraph, META_SUBGRAPH_INPUTS, FB_TABLE);
    fb_vector outputs = fb_vector_of(subgraph, META_SUBGRAPH_OUTPUTS, FB_TABLE);
    size_t count = importer->options->output_count ? 0 : outputs.count;
    graph_port *port = graph->outputs;

    if (inputs.count && graph->inputs)
        describe_input(fb_table_at(inputs, 0), graph->inputs, &graph->preprocessing);
    for (size_t i = 0; i < count && port; i++, port = port->next) {
        refuse_output_steps(graph, fb_table_at(outputs, i), port);
        if (i < MOST_DESCRIBED_OUTPUTS)
            describe_output(graph, file, fb_table_at(outputs, i), port);
    }
}
