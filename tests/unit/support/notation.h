/* Tensors and ONNX models, written as text.
 *
 * A tensor is its type and shape, then its elements, or `random` for numbers in [-1, 1):
 *
 *     f32[2,2] 1 2 3 -inf        i64[] 7        f32[8,3] random
 *
 * The elements of narrower floats are their bits. A model is statements, each ended by a semicolon:
 *
 *     opset 13;                             the default is 17
 *     from pytorch;                         the name of the producer
 *     input x f32[N,?,3];                   a name, or ?, is a free size; f32[...] is any rank
 *     weight w f32[2] 1 2;                  as raw data; `listed` puts it in the typed field
 *     external w f32[2] FILE OFFSET;        the offset is optional
 *     declare t f32[4];                     a value_info
 *     a,b = my.domain.Type(x,,w) axis=1 alpha=0.5 pads=[1,1] mode='edge' value={f32[1] 3};
 *     output a;  output b f32[N];
 *     input s optional sequence f32[N];     either word may be left out
 *     y = If(c) then_branch=(t = Neg(x); output t;) else_branch=(output x;);
 *     function my.F gain=2.0 (input a; b = Elu(a) alpha=@gain; output b;);
 *
 * A number with a '.' makes a float attribute. A node is named for its first output, and a type
 * attribute is written type=<f32[2]>.
 */
#ifndef INGOT_NOTATION_H
#define INGOT_NOTATION_H

#include "tests/unit/support/test.h"

/* Reads one tensor, and the semicolon after it if there is one. */
ingot_tensor next_tensor(const char **text);
ingot_tensor tensor_from_text(const char *text);

/* It is a seed for the fuzzers too. */
byte_string onnx_from_text(const char *text);

#endif
