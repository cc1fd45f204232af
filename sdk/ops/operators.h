// Every operator, for the host and the device alike.
//
// An operator is a struct with the name of its table in sdk/format/model.fbs. It has that table's
// attributes, in the same order, and:
//
//   kName            Its name in recipes and in `tare inspect`.
//   kTraits          Its inputs' roles, and its rules for types, layouts and quantization.
//   OutputShape      Its shape rule, which also refuses attributes that do not fit the inputs.
//
// It may also have:
//
//   Check            Refuses attributes that no kernel takes. The loader calls it.
//   CheckCounts      The same, for the numbers of elements in its first input and its output.
//   CheckTable       The same, for a table whose entries are of type TableEntry.
//   ResultOfNothing  What fills its output if a selection leaves its input empty.
//   Reorder          Adapts it to inputs that are transposed, and returns the order of its output.
//   Formula          Its result as an expression of its inputs, so that it can join a table.
//   Fields           The stored attributes, if those are not simply its members.
//   SetOutput        Takes the attributes that a file keeps in the output tensor.
//   StatedSizes      The sizes among its attributes. Such an operator is a template on Size.
#ifndef TARE_SDK_OPS_OPERATORS_H_
#define TARE_SDK_OPS_OPERATORS_H_

// IWYU pragma: begin_exports
#include "sdk/ops/arg_max.h"
#include "sdk/ops/attention.h"
#include "sdk/ops/binary.h"
#include "sdk/ops/cast.h"
#include "sdk/ops/compare.h"
#include "sdk/ops/concat.h"
#include "sdk/ops/convert.h"
#include "sdk/ops/counting.h"
#include "sdk/ops/gather.h"
#include "sdk/ops/integer_arithmetic.h"
#include "sdk/ops/list_generated.h"
#include "sdk/ops/lookup_table.h"
#include "sdk/ops/mat_mul.h"
#include "sdk/ops/non_max_suppression.h"
#include "sdk/ops/non_zero.h"
#include "sdk/ops/normalize.h"
#include "sdk/ops/pad.h"
#include "sdk/ops/pool.h"
#include "sdk/ops/recurrent.h"
#include "sdk/ops/reduce.h"
#include "sdk/ops/reshape.h"
#include "sdk/ops/resize.h"
#include "sdk/ops/scan.h"
#include "sdk/ops/scatter.h"
#include "sdk/ops/select.h"
#include "sdk/ops/slice.h"
#include "sdk/ops/softmax.h"
#include "sdk/ops/top_k.h"
#include "sdk/ops/transpose.h"
#include "sdk/ops/weighted.h"
// IWYU pragma: end_exports

#endif  // TARE_SDK_OPS_OPERATORS_H_
