/* Pictures as a model's inputs and outputs. */
#ifndef INGOT_PICTURE_TENSORS_H
#define INGOT_PICTURE_TENSORS_H

#include "tools/cli/data/input_file.h"
#include "tools/cli/picture/codecs.h"

/* The reader of a file that has a picture's signature. It follows the model's recipe. */
file_reader read_picture;

/* Whether an output has the shape of one picture, of 2 by 2 pixels or more. */
bool is_picture(const loaded_model *model, const ingot_tensor *output);

/* And whether little else has that shape, or the model calls it a picture; and its black
 * and white are known without --range. */
bool is_evidently_picture(const loaded_model *model, const ingot_tensor *output);

/* The 8-bit samples of an output that is one, in the program's memory. Black and white are the ends
 * of --range, or else of the range of u8, i8, bool or what the model calls a picture. Any other
 * output fails, and so does one that is quantized to an unusual range. */
ingot_status raster_of_output(cli *program, const loaded_model *model, const ingot_tensor *output,
                              raster *image);

#endif
