/* An output as a PNG file. */
#ifndef INGOT_WRITE_PNG_H
#define INGOT_WRITE_PNG_H

#include "formats/base/sink.h"
#include "tools/cli/model/load.h"

/* Whether it has the shape of one picture, of 2 by 2 pixels or more. */
bool is_picture(const loaded_model *model, const ingot_tensor *output);

/* And whether little else has that shape, or the model calls it a picture; and its black
 * and white are known without --range. */
bool is_evidently_picture(const loaded_model *model, const ingot_tensor *output);

/* For an output that is one. Black and white are the ends of --range, or else of the range of
 * a byte, a bool or what the model calls a picture. For any other it fails, as for bytes that are
 * quantized to an unusual range. */
ingot_status write_png(cli *program, const loaded_model *model, const ingot_tensor *output,
                       byte_sink *sink, void *context);

#endif
