/* The file that --labels names. */
#ifndef INGOT_MODEL_LABELS_H
#define INGOT_MODEL_LABELS_H

#include "tools/cli/cli.h"

/* If there is one, its lines become the labels of the converter's options. */
ingot_status read_labels(cli *program);

#endif
