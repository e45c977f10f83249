/* Reading an input file, whatever its format. */
#ifndef INGOT_INPUT_READERS_H
#define INGOT_INPUT_READERS_H

#include "tools/cli/data/input_file.h"

/* Adds a file to the list: itself, or the members that it holds. */
ingot_status list_members(const input_file *file, input_list *list);

/* Reads a file by the reader that its content calls for. */
ingot_status read_tensor(const input_file *file, ingot_tensor *tensor);

/* ---- Formats --------------------------------------------------------------------------------- */

file_reader read_json, read_npy, read_onnx_tensor;

ingot_status list_json_members(const input_file *file, input_list *list);
ingot_status list_npz_members(const input_file *file, input_list *list);
ingot_status list_onnx_tensor(const input_file *file, input_list *list);

bool is_onnx_tensor(const void *data, size_t bytes);

/* The name within a .pb file, which may be "". NULL if memory has run out. */
const char *onnx_tensor_name(const input_file *file);

/* Whether it is a .pb file with a sequence or an optional, for a port that is one. */
bool holds_onnx_container(const input_file *file);

/* Adds what a .pb file holds, under the port's name: a tensor, or for a port that is a container
 * its elements. With none, it adds a tensor of no type, whose sequence_length is -1 if absent;
 * but an absent input is left out. */
ingot_status read_onnx_values(const input_file *file, bool is_input, tensor_set *set);

/* Expands a bare deflate stream, as in a zip archive, which must give exactly `bytes`. The result
 * is a block of `memory`, a creation. In a build without zlib it fails, and names the package. */
ingot_status inflate_raw(arena_call *memory, const void *packed, size_t packed_bytes, size_t bytes,
                         const void **data);

#endif
