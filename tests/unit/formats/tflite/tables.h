/* FlatBuffers, and TFLite models, from a short notation:
 *
 *     {0:3 2:1.5f}   a table, by the places of its fields     'text'   a string
 *     [{} {}]        a vector of tables                       <1 2>    one of int64
 *     (1 2.5f)       one of int32 or float                    b(1 2)   their bytes */
#ifndef INGOT_TEST_TABLES_H
#define INGOT_TEST_TABLES_H

#include "tests/unit/support/models.h"
#include "tests/unit/support/test.h"

/* With the identifier TFL3. */
byte_string flatbuffer_from_text(const char *text);

/* The same, kept as a seed for the fuzzer. */
byte_string tflite_from_text(const char *text);

/* The buffers count from 1. */
#define TFLITE(codes, subgraphs, buffers) "{0:3 1:[" codes "] 2:[" subgraphs "] 4:[{}" buffers "]}"
#define CODE(number) "{3:" #number "}"
#define SUBGRAPH(tensors, inputs, outputs, operators) \
    "{0:[" tensors "] 1:(" inputs ") 2:(" outputs ") 3:[" operators "]}"
#define TENSOR(name, shape, more) "{3:'" name "' 0:(" shape ")" more "}"
#define OPERATOR_WITH(code, inputs, outputs, options) \
    "{0:" #code " 1:(" inputs ") 2:(" outputs ") " options "}"

/* An operator's options, by their kind in the schema's first union or in its second. */
#define OPTIONS(kind, fields) "3:" #kind " 4:{" fields "}"
#define LATER_OPTIONS(kind, fields) "11:" #kind " 12:{" fields "}"

/* One with no options, or a RESHAPE with its own. */
#define OPERATOR(code, inputs, outputs, fields) \
    OPERATOR_WITH(code, inputs, outputs, OPTIONS(17, fields))

/* A buffer of 32-bit numbers. */
#define WORDS(numbers) "{0:b(" numbers ")}"

#endif
