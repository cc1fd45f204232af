#ifndef TARE_SDK_RUNTIME_NAMED_PROGRAM_H_
#define TARE_SDK_RUNTIME_NAMED_PROGRAM_H_

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "sdk/format/mapped_file.h"
#include "sdk/runtime/program.h"
#include "sdk/runtime/tare.h"

namespace tare::runtime {

// A verified model, and the mapping that holds it, if any.
struct LoadedModel {
  format::MappedFile file;
  const schema::Model* root = nullptr;
};

// What a tare_context is: a program, with its inputs and outputs by name.
class NamedProgram {
 public:
  static Result<NamedProgram> Create(std::shared_ptr<const LoadedModel> model, size_t threads);

  std::span<const tare_tensor> inputs() const { return inputs_; }
  std::span<const tare_tensor> outputs() const { return outputs_; }

  Status Resize(std::span<const tare_dimension> dimensions);
  Status SelfTest();
  Status SetInput(std::string_view name, tare_type type, const void* elements, size_t count);
  Status Run();
  Status GetOutput(std::string_view name, tare_type type, void* elements, size_t count) const;

 private:
  // Follows the program's shapes, and forgets the tensors' contents.
  void Reset();

  std::shared_ptr<const LoadedModel> model_;
  std::unique_ptr<Program> program_;
  std::vector<size_t> dimension_sizes_;
  std::vector<tare_tensor> inputs_;
  std::vector<tare_tensor> outputs_;
  std::vector<bool> input_is_set_;
  bool has_run_ = false;
};

}  // namespace tare::runtime

#endif  // TARE_SDK_RUNTIME_NAMED_PROGRAM_H_
