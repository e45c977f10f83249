/* The values of the options that tell how a picture becomes an input, and an output a picture. */
#ifndef INGOT_OPTIONS_PICTURE_VALUES_H
#define INGOT_OPTIONS_PICTURE_VALUES_H

#include "tools/cli/options/values.h"

option_taker take_resize;
option_taker take_crop;
option_taker take_filter;
option_taker take_color_order;
option_taker take_scale;
option_taker take_mean;
option_taker take_deviation;
option_taker take_range;

#endif
