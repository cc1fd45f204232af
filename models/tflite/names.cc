#include "models/tflite/names.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

namespace tare::importing::from_tflite {

std::vector<std::string> NameTensors(const ModelFile& file, std::span<const std::string> wanted) {
  // A comma would split the name in --outputs.
  constexpr const char* kSeparators = ";,";
  std::vector<std::string> names(file.tensors().size());
  std::unordered_set<std::string> taken = {""};
  const auto offer = [&](size_t index, const std::string& name) {
    if (index < names.size() && names[index].empty() && taken.insert(name).second) {
      names[index] = name;
    }
  };
  const auto own_name = [&](size_t index) { return Text(file.tensors()[index]->name()); };
  const auto is_wanted = [&](size_t index) {
    return std::ranges::count(wanted, own_name(index)) > 0;
  };

  // Computed tensors go before constants, which the converter often names alike.
  std::vector<int32_t> computed;
  for (int32_t index = 0; index < std::ssize(names); ++index) {
    if (file.WriterOf(index) != nullptr) computed.push_back(index);
  }
  for (const tflite::SignatureDef* signature : Items(file.model().signature_defs())) {
    if (signature->subgraph_index() != file.index()) continue;
    for (const auto* ports : {signature->inputs(), signature->outputs()}) {
      for (const tflite::TensorMap* port : Items(ports)) {
        const size_t index = port->tensor_index();
        if (index < names.size() && !is_wanted(index)) offer(index, Text(port->name()));
      }
    }
  }
  for (const auto* ports : {file.graph().inputs(), file.graph().outputs()}) {
    for (const int32_t index : Items(ports)) offer(index, own_name(index));
  }
  for (const int32_t index : computed) {
    if (is_wanted(index) || own_name(index).find_first_of(kSeparators) == std::string::npos) {
      offer(index, own_name(index));
    }
  }
  const auto shorten = [&](size_t index) {
    std::string name = own_name(index);
    name.resize(std::min(name.find_first_of(kSeparators), name.size()));
    offer(index, name);
    if (name.empty()) name = "tensor";
    while (names[index].empty()) offer(index, name += fmt::format("_{}", index));
  };
  std::ranges::for_each(computed, shorten);
  for (size_t index = 0; index < names.size(); ++index) shorten(index);
  return names;
}

}  // namespace tare::importing::from_tflite
