#ifndef TARE_MODELS_TFLITE_MODEL_FILE_H_
#define TARE_MODELS_TFLITE_MODEL_FILE_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "models/tflite/tflite_generated.h"
#include "sdk/base/errors.h"

namespace tare::importing::from_tflite {

// Any vector or string of the file may be absent. These read it as empty.
template <typename T>
auto Items(const flatbuffers::Vector<T>* vector) {
  std::vector<typename flatbuffers::Vector<T>::return_type> items;
  for (flatbuffers::uoffset_t i = 0; vector != nullptr && i < vector->size(); ++i) {
    items.push_back(vector->Get(i));
  }
  return items;
}
inline std::string Text(const flatbuffers::String* text) { return flatbuffers::GetString(text); }

std::string TypeName(tflite::TensorType type);

// A verified file, which points into its bytes. It stands for one subgraph, in which each index is
// in range.
class ModelFile {
 public:
  static Result<ModelFile> Open(std::span<const std::byte> bytes);

  const tflite::Model& model() const { return *model_; }
  // Open gives the first. The others are branches, loops' bodies and further entry points.
  Result<ModelFile> Subgraph(int32_t index) const;
  uint32_t index() const { return index_; }
  const tflite::SubGraph& graph() const { return *model_->subgraphs()->Get(index_); }
  const std::vector<const tflite::Tensor*>& tensors() const { return tensors_; }
  // Null for an input, a constant or -1.
  const tflite::Operator* WriterOf(int32_t tensor) const {
    return tensor < 0 ? nullptr : writers_[tensor];
  }

  tflite::BuiltinOperator CodeOf(const tflite::Operator& op) const;
  // "CONV_2D", or a custom operator's own name.
  std::string TypeOf(const tflite::Operator& op) const;
  Result<std::span<const std::byte>> Buffer(uint32_t index) const;

 private:
  explicit ModelFile(std::span<const std::byte> bytes);
  Status CheckIndices() const;

  std::span<const std::byte> bytes_;
  const tflite::Model* model_;
  uint32_t index_ = 0;
  std::vector<const tflite::Tensor*> tensors_;
  std::vector<const tflite::Operator*> writers_;
};

}  // namespace tare::importing::from_tflite

#endif  // TARE_MODELS_TFLITE_MODEL_FILE_H_
