#include "models/tflite/sparse.h"

#include <algorithm>
#include <vector>

#include "models/passes/permutation.h"
#include "models/tflite/model_file.h"

namespace tare::importing::from_tflite {
namespace {

Sizes ReadIndices(tflite::SparseIndexVector type, const void* table) {
  const auto read = [](const auto* vector) {
    const auto items = Items(vector->values());
    return Sizes(items.begin(), items.end());
  };
  if (table == nullptr) return {};
  if (type == tflite::SparseIndexVector::Int32Vector)
    return read(static_cast<const tflite::Int32Vector*>(table));
  if (type == tflite::SparseIndexVector::Uint16Vector)
    return read(static_cast<const tflite::Uint16Vector*>(table));
  return type == tflite::SparseIndexVector::Uint8Vector
             ? read(static_cast<const tflite::Uint8Vector*>(table))
             : Sizes();
}

Status Damaged() {
  return InvalidModel("its sparse indices do not fit its shape, so the file is damaged");
}

// From the positions of one level's entries to those of the next, which has `size` at most for
// each.
Result<Sizes> Descend(const Sizes& outer, const tflite::DimensionMetadata& level, int64_t size,
                      int64_t stride) {
  const Sizes segments = ReadIndices(level.array_segments_type(), level.array_segments());
  const Sizes indices = ReadIndices(level.array_indices_type(), level.array_indices());
  const bool is_compressed = level.is_compressed();
  if (is_compressed && (segments.size() != outer.size() + 1 || !std::ranges::is_sorted(segments) ||
                        segments.front() < 0 || segments.back() > std::ssize(indices)))
    return Damaged();
  Sizes inner;
  for (size_t i = 0; i < outer.size(); ++i) {
    const int64_t count = is_compressed ? segments[i + 1] - segments[i] : size;
    if (count > size) return Damaged();
    for (int64_t j = 0; j < count; ++j) {
      const int64_t index = is_compressed ? indices[segments[i] + j] : j;
      if (index < 0 || index >= size) return Damaged();
      inner.push_back(outer[i] + (index * stride));
    }
  }
  return inner;
}

}  // namespace

Result<Sizes> FindSparsePositions(const tflite::SparsityParameters& sparsity, const Sizes& shape) {
  const std::vector<int32_t> order = Items(sparsity.traversal_order());
  const std::vector<int32_t> blocked = Items(sparsity.block_map());
  const auto levels = Items(sparsity.dim_metadata());
  if (order.size() != shape.size() + blocked.size() || levels.size() != order.size() ||
      order.size() > 16 ||
      !std::ranges::is_permutation(order,
                                   IdentityPermutation(static_cast<int32_t>(order.size())))) {
    return Damaged();
  }
  // The axes of a block come after the tensor's own, which then count blocks.
  Sizes sizes = shape;
  Sizes strides = RowMajorStrides(shape);
  for (const int32_t axis : blocked) {
    const int64_t block =
        levels[std::ranges::find(order, std::ssize(sizes)) - order.begin()]->dense_size();
    if (axis < 0 || axis >= std::ssize(shape) || block < 1 || sizes[axis] < block ||
        sizes[axis] % block != 0)
      return Damaged();
    sizes.push_back(block);
    strides.push_back(strides[axis]);
    sizes[axis] /= block;
    strides[axis] *= block;
  }
  Sizes positions = {0};
  for (size_t i = 0; i < order.size(); ++i) {
    TARE_ASSIGN_OR_RETURN(positions,
                          Descend(positions, *levels[i], sizes[order[i]], strides[order[i]]));
  }
  return positions;
}

}  // namespace tare::importing::from_tflite
