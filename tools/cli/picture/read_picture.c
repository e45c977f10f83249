/* A picture file as an input: resized, cropped and normalized by the model's recipe. */
#include <math.h>
#include <string.h>

#include "formats/base/element.h"
#include "formats/source/preprocessing.h"
#include "tools/cli/data/fit_type.h"
#include "tools/cli/model/ports.h"
#include "tools/cli/picture/axes.h"
#include "tools/cli/picture/resample.h"
#include "tools/cli/picture/tensors.h"

enum { SAMPLE_VALUES = 256 };

/* ---- Its size -------------------------------------------------------------------------------- */

/* Under a limit, the arithmetic is that of Transformers' detectors, whose rounding often leaves the
 * longer side a pixel short of it. */
static void resize_shorter_side(const ingot_preprocessing *recipe, const picture *image,
                                resample_plan *plan)
{
    bool is_tall = image->height > image->width;
    double shorter = (double)(is_tall ? image->width : image->height);
    double longer = (double)(is_tall ? image->height : image->width);
    double exact = recipe->shorter_side;

    if (recipe->longer_side && longer / shorter * exact > recipe->longer_side)
        exact = recipe->longer_side * shorter / longer;

    double new_shorter = fmax(1, nearbyint(exact));
    double new_longer = nearbyint(exact) == shorter ? longer : fmax(1, exact * longer / shorter);
    new_longer = fmin(new_longer, INT32_MAX);
    plan->height.resized = (size_t)(is_tall ? new_longer : new_shorter);
    plan->width.resized = (size_t)(is_tall ? new_shorter : new_longer);
}

static void resize_to_box(const ingot_preprocessing *recipe, const picture *image,
                          resample_plan *plan)
{
    double height = (double)image->height;
    double width = (double)image->width;
    double ratio = (recipe->resize_mode == INGOT_RESIZE_FIT ? fmax : fmin)(
        height / recipe->resize_height, width / recipe->resize_width);

    plan->height.resized = (size_t)fmin(fmax(1, nearbyint(height / ratio)), INT32_MAX);
    plan->width.resized = (size_t)fmin(fmax(1, nearbyint(width / ratio)), INT32_MAX);
}

/* Where the recipe is silent, an input's fixed size speaks: for the crop after resizing the shorter
 * side, and else for the size. A detector's recipe, which has a longer side, implies no crop. */
static resample_plan plan_resampling(const ingot_preprocessing *recipe, const picture_axes *axes,
                                     const picture *image)
{
    resample_plan plan = {.height.resized = image->height,
                          .width.resized = image->width,
                          .filter = recipe->filter,
                          .crop_rounding = recipe->crop_rounding,
                          .padding = recipe->padding,
                          .has_opacity = axes->channels > OPACITY};

    if (recipe->resize_mode) {
        resize_to_box(recipe, image, &plan);
    } else if (recipe->resize_height) {
        plan.height.resized = recipe->resize_height;
        plan.width.resized = recipe->resize_width;
    } else if (recipe->longer_side) {
        resize_shorter_side(recipe, image, &plan);
    } else if (recipe->shorter_side) {
        resize_shorter_side(recipe, image, &plan);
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
    sample *= preprocessing_scale(recipe);
    if (channel == OPACITY || recipe->deviation[channel] == 0)
        return sample;
    return (sample - recipe->mean[channel]) / recipe->deviation[channel];
}

static bool takes_bare_samples(const input_file *file)
{
    const ingot_port *port = file->port;

    if (preprocessing_normalizes(&file->model->preprocessing))
        return false;
    if (port->flags & INGOT_PORT_IMAGE)
        return true;
    return is_quantized(port) ? has_pixel_range(port) : !type_is_float(port->type);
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

/* ---- What cannot be known, or done ----------------------------------------------------------- */

static ingot_status check_scale(const input_file *file)
{
    enum { FEWEST_SHADES = 32 };
    const ingot_preprocessing *recipe = &file->model->preprocessing;
    const ingot_port *port = file->port;
    int shades = 1;

    if (takes_bare_samples(file))
        return INGOT_OK;
    if (!preprocessing_normalizes(recipe))
        return BAD_FILE(file,
                        "the model does not say how to scale a picture for \"%s\"; give --scale "
                        "1/255 for 0 to 1, --scale 1 for 0 to 255, or its --mean and --std",
                        port->name);
    if (preprocessing_scale(recipe) == 0)
        return BAD_FILE(file, "the mean and the deviation do not show their units; give --scale "
                              "1/255 if they are for 0 to 1, or --scale 1 for 0 to 255");
    if (type_is_float(port->type) && !(port->flags & INGOT_PORT_IMAGE))
        return INGOT_OK;
    shades += (int)fmin(UINT8_MAX, fabs(element_for(file, 0, UINT8_MAX) - element_for(file, 0, 0)));
    if (shades < FEWEST_SHADES)
        return BAD_FILE(file,
                        "normalizing leaves input \"%s\" only %d shades; it may need another "
                        "--scale, --mean and --std, or none",
                        port->name, shades);
    return INGOT_OK;
}

static ingot_status find_input_axes(const input_file *file, picture_axes *axes)
{
    const ingot_port *port = file->port;

    if (!picture_axes_of(port, axes) || ingot_type_bits(port->type) < 8 || port->type == INGOT_BOOL)
        return BAD_FILE(file, "a picture, but input \"%s\" is %s", port->name,
                        describe_port(port).text);
    if (axes->axis_count == 1 && axes->channels > 1)
        return BAD_FILE(file,
                        "input \"%s\" is %s, which does not show whether colors come by pixel or "
                        "by plane; give an array",
                        port->name, describe_port(port).text);
    return INGOT_OK;
}

/* A model of colors is trained on 8 bits. One of grays, or of wide integers, may take depths or
 * densities, which have their meaning in all 16. */
static ingot_status check_depth(const input_file *file, const picture_axes *axes,
                                const picture *image)
{
    const ingot_port *port = file->port;
    bool is_wide =
        !type_is_float(port->type) && !is_quantized(port) && ingot_type_bits(port->type) > 8;

    if (image->was_16_bit && (axes->channels == 1 || is_wide))
        return BAD_FILE(file,
                        "its samples have 16 bits, of which input \"%s\" would get only 8; give "
                        "them as an array, or save the picture with 8 bits",
                        port->name);
    return INGOT_OK;
}

ingot_status read_picture(const input_file *file, ingot_tensor *tensor)
{
    arena_call *memory = &file->program->memory;
    picture_axes axes;
    picture whole;
    picture image;

    if (file->model->unsupported_step)
        return FAIL(memory->error, INGOT_UNSUPPORTED,
                    "Ingot cannot follow %s; give an array, or your own recipe for the picture by "
                    "--resize, --scale, --mean and --std",
                    file->model->unsupported_step);
    TRY(find_input_axes(file, &axes));
    TRY(preprocessing_check(&file->model->preprocessing, memory->error));
    TRY(decode_picture(memory, (file_view){.data = file->data, .bytes = file->bytes}, &whole));
    TRY(check_depth(file, &axes, &whole));
    TRY(check_scale(file));
    if (axes.channels == 1)
        turn_gray(&whole);

    resample_plan plan = plan_resampling(&file->model->preprocessing, &axes, &whole);
    TRY(settle_sides(file, &whole, &plan, &axes));
    TRY(picture_resample(memory, &whole, &plan, &image));
    arena_release_block(memory, whole.pixels);

    tensor_shape shape = picture_shape(&axes);
    *tensor = (ingot_tensor){.type = file->port->type};
    set_shape(tensor, &shape);

    char *elements = allocate_elements(file->program, tensor);
    if (!elements)
        return INGOT_NO_MEMORY;
    fill_elements(file, &image, &axes, elements);
    file->program->has_read_media = true;
    return INGOT_OK;
}
