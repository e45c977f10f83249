/* A picture file as an input: resized, cropped and normalized by the model's recipe. */
#include <math.h>
#include <string.h>

#include "formats/flat/element.h"
#include "formats/graph/preprocessing.h"
#include "tools/cli/data/fit_type.h"
#include "tools/cli/picture/axes.h"
#include "tools/cli/picture/decode.h"
#include "tools/cli/picture/resample.h"
#include "tools/cli/print.h"

enum { SAMPLE_VALUES = 256, OPACITY = 3 };

/* ---- Its size -------------------------------------------------------------------------------- */

static void keep_proportions(const ingot_preprocessing *recipe, const picture *image,
                             resample_plan *plan)
{
    bool is_tall = image->height > image->width;
    double shorter = (double)(is_tall ? image->width : image->height);
    double longer = (double)(is_tall ? image->height : image->width);
    double new_shorter = recipe->shorter_side;
    double new_longer = floor(new_shorter * longer / shorter);

    if (recipe->longer_side && new_longer > recipe->longer_side) {
        new_longer = recipe->longer_side;
        new_shorter = fmax(1, round(new_longer * shorter / longer));
    }
    new_longer = fmin(new_longer, INT32_MAX);
    plan->height.resized = (size_t)(is_tall ? new_longer : new_shorter);
    plan->width.resized = (size_t)(is_tall ? new_shorter : new_longer);
}

/* Where the recipe is silent, an input's fixed size speaks: for the crop if the picture is to keep
 * its proportions, and else for the size. A detector's recipe, which has a longer side, never
 * crops. */
static resample_plan plan_resampling(const ingot_preprocessing *recipe, const picture_axes *axes,
                                     const picture *image)
{
    resample_plan plan = {{image->height, 0}, {image->width, 0}, recipe->filter};
    bool is_fixed = axes->height > 0 || axes->width > 0;

    if (recipe->resize_height) {
        plan.height.resized = recipe->resize_height;
        plan.width.resized = recipe->resize_width;
    } else if (recipe->shorter_side && !(recipe->longer_side && is_fixed)) {
        keep_proportions(recipe, image, &plan);
        plan.height.kept = axes->height > 0 ? (size_t)axes->height : 0;
        plan.width.kept = axes->width > 0 ? (size_t)axes->width : 0;
    } else if (!recipe->crop_height) {
        plan.height.resized = axes->height > 0 ? (size_t)axes->height : image->height;
        plan.width.resized = axes->width > 0 ? (size_t)axes->width : image->width;
    }
    if (recipe->crop_height) {
        plan.height.kept = recipe->crop_height;
        plan.width.kept = recipe->crop_width;
    }
    plan.height.kept = plan.height.kept ? plan.height.kept : plan.height.resized;
    plan.width.kept = plan.width.kept ? plan.width.kept : plan.width.resized;
    return plan;
}

static ingot_status settle_sides(const input_file *file, const picture *image,
                                 const resample_plan *plan, picture_axes *axes)
{
    int64_t height = (int64_t)plan->height.kept;
    int64_t width = (int64_t)plan->width.kept;

    if (plan->height.kept > size_max(image->height, LONGEST_PICTURE_SIDE) ||
        plan->width.kept > size_max(image->width, LONGEST_PICTURE_SIDE))
        return BAD_FILE(file,
                        "it is so narrow that resizing makes it %lldx%lld; --crop limits that",
                        (long long)width, (long long)height);
    if (!dims_may_match(axes->height, height) || !dims_may_match(axes->width, width))
        return BAD_FILE(file,
                        "the preprocessing makes it %lldx%lld, and input \"%s\" takes %lldx%lld; "
                        "--resize and --crop change that",
                        (long long)width, (long long)height, file->port->name,
                        (long long)(axes->width < 0 ? width : axes->width),
                        (long long)(axes->height < 0 ? height : axes->height));
    axes->height = height;
    axes->width = width;
    return INGOT_OK;
}

/* ---- Its samples ----------------------------------------------------------------------------- */

/* With the weights of ITU-R 601. It comes before resizing, as it does in training. */
static void turn_gray(picture *image)
{
    uint8_t *end = pixel_at(image, image->height, 0);

    for (uint8_t *pixel = image->pixels; pixel < end; pixel += PIXEL_BYTES)
        pixel[0] = (uint8_t)((pixel[0] * 19595 + pixel[1] * 38470 + pixel[2] * 7471 + 32768) >> 16);
}

static double normalized(const ingot_preprocessing *recipe, size_t channel, double sample)
{
    bool is_in_bytes = false;

    for (size_t i = 0; i < 3; i++)
        is_in_bytes |= recipe->mean[i] > 1 || recipe->deviation[i] > 1;
    sample *= recipe->scale != 0 ? recipe->scale : is_in_bytes ? 1 : 1.0 / 255;
    if (channel == OPACITY || recipe->deviation[channel] == 0)
        return sample;
    return (sample - recipe->mean[channel]) / recipe->deviation[channel];
}

/* With no word on normalizing, bytes have just the room for the samples, whatever they stand for.
 */
static bool takes_bare_samples(const input_file *file)
{
    const ingot_port *port = file->port;
    bool is_real =
        type_is_float(port->type) || (is_quantized(port) && ingot_type_bits(port->type) > 8);

    return !preprocessing_normalizes(&file->model->preprocessing) &&
           (!is_real || port->flags & INGOT_PORT_IMAGE);
}

static double element_for(const input_file *file, size_t channel, double sample)
{
    const ingot_port *port = file->port;

    if (takes_bare_samples(file))
        return port->type == INGOT_I8 ? sample - 128 : sample;

    double value = normalized(&file->model->preprocessing, channel, sample);
    if (type_is_float(port->type))
        return value;
    value = round(is_quantized(port) ? value / port->scale + port->zero_point : value);

    integer_range range = range_of_type(port->type);
    return fmax((double)range.least, fmin((double)range.most, value));
}

static void fill_elements(const input_file *file, const picture *image, const picture_axes *axes,
                          char *elements)
{
    ingot_type type = file->port->type;
    size_t bytes = type_bytes(type, 1);
    element_storage table[SAMPLE_VALUES];

    for (size_t channel = 0; channel < axes->channels; channel++) {
        size_t place = channel_place(axes, file->model->preprocessing.color_order, channel);
        for (size_t sample = 0; sample < SAMPLE_VALUES; sample++)
            elements_convert(INGOT_F64, &(double){element_for(file, channel, (double)sample)}, type,
                             &table[sample], 1);
        for (size_t pixel = 0; pixel < image->height * image->width; pixel++)
            memcpy(elements + sample_index(axes, pixel, channel) * bytes,
                   &table[image->pixels[pixel * PIXEL_BYTES + place]], bytes);
    }
}

static void warn_of_doubtful_scale(const input_file *file)
{
    enum { FEWEST_SHADES = 32 };
    const ingot_port *port = file->port;
    double shades = 1 + fabs(element_for(file, 0, UINT8_MAX) - element_for(file, 0, 0));

    if (file->program->has_warned_of_scale || takes_bare_samples(file))
        return;
    if (!preprocessing_normalizes(&file->model->preprocessing))
        print_warning(
            "the model does not say how to normalize a picture, so its samples go from 0 to "
            "1; --scale, --mean and --std set that");
    else if ((!type_is_float(port->type) || port->flags & INGOT_PORT_IMAGE) &&
             shades < FEWEST_SHADES)
        print_warning("normalizing leaves input \"%s\" only %.0f shades; it may need no --scale, "
                      "--mean or --std",
                      port->name, shades);
    file->program->has_warned_of_scale = true;
}

ingot_status read_picture(const input_file *file, ingot_tensor *tensor)
{
    arena_call *memory = &file->program->memory;
    const ingot_port *port = file->port;
    tensor_shape shape = shape_of(port->rank < 0 ? 0 : port->rank, port->shape);
    picture_axes axes;
    picture whole;
    picture image;

    if (!picture_axes_of(port, &axes) || ingot_type_bits(port->type) < 8 ||
        port->type == INGOT_BOOL)
        return BAD_FILE(file, "a picture, but input \"%s\" is %s", port->name,
                        describe_tensor(port->type, &shape).text);
    TRY(preprocessing_check(&file->model->preprocessing, memory->error));
    TRY(picture_decode(memory, file->data, file->bytes, &whole));
    if (axes.channels == 1)
        turn_gray(&whole);

    resample_plan plan = plan_resampling(&file->model->preprocessing, &axes, &whole);
    TRY(settle_sides(file, &whole, &plan, &axes));
    TRY(picture_resample(memory, &whole, &plan, &image));
    arena_release_block(memory, whole.pixels);
    shape = picture_shape(&axes);
    *tensor = (ingot_tensor){.type = port->type};
    set_shape(tensor, &shape);

    char *elements = allocate_elements(file->program, tensor);
    if (!elements)
        return INGOT_NO_MEMORY;
    fill_elements(file, &image, &axes, elements);
    warn_of_doubtful_scale(file);
    file->program->has_read_media = true;
    return INGOT_OK;
}
