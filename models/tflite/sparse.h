#ifndef TARE_MODELS_TFLITE_SPARSE_H_
#define TARE_MODELS_TFLITE_SPARSE_H_

#include "models/importing/literal.h"
#include "models/tflite/tflite_generated.h"

namespace tare::importing::from_tflite {

// For each stored value of a sparse tensor, its position in the dense one.
Result<Sizes> FindSparsePositions(const tflite::SparsityParameters& sparsity, const Sizes& shape);

}  // namespace tare::importing::from_tflite

#endif  // TARE_MODELS_TFLITE_SPARSE_H_
