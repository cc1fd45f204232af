#include "calib/verify/runtime_context.h"

#include <vector>

#include "sdk/base/errors.h"
#include "sdk/runner/installed_memory.h"

namespace tare {

Result<Model> LoadRuntimeModel(std::span<const std::byte> file) {
  return Model::LoadMemory(file, {.memory_limit = runner::InstalledMemory()});
}

Result<Context> CreateContext(std::span<const std::byte> file, int threads) {
  TARE_ASSIGN_OR_RETURN(const Model model, LoadRuntimeModel(file));
  return Context::Create(model, threads);
}

Status Resize(Context& context, const DimSizes& sizes) {
  std::vector<tare_dimension> dimensions;
  for (const auto& [name, size] : sizes) {
    dimensions.push_back({name.c_str(), static_cast<size_t>(size)});
  }
  return context.Resize(dimensions);
}

}  // namespace tare
