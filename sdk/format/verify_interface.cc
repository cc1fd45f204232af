#include "sdk/format/verify_interface.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "sdk/format/verify_layer.h"

namespace tare::format {
namespace {

// No level of a pixel may give NaN.
Status VerifyPreprocessing(const schema::Preprocessing& steps) {
  if (steps.fit() > schema::Fit::MAX || steps.interpolation() > schema::Interpolation::MAX) {
    return Unsupported("its preprocessing has an unknown fit or interpolation; update Tare");
  }
  if (steps.resize() < 0) return InvalidModel("its preprocessing resizes to a negative size");
  const auto is_finite = [](float x) { return std::isfinite(x); };
  const auto is_positive = [](float x) { return std::isfinite(x) && x > 0; };
  const auto mean = SpanOf(steps.mean());
  const auto deviation = SpanOf(steps.deviation());
  if (mean.size() != 3 || !std::ranges::all_of(mean, is_finite)) {
    return InvalidModel("the mean of its preprocessing is not three finite numbers");
  }
  if (deviation.size() != 3 || !std::ranges::all_of(deviation, is_positive)) {
    return InvalidModel("the deviation of its preprocessing is not three positive numbers");
  }
  if (!is_positive(steps.divisor())) {
    return InvalidModel("the divisor of its preprocessing is not a positive number");
  }
  return {};
}

// The C API passes a name without its length.
Status VerifyName(const std::string& where, std::string_view name,
                  std::set<std::string_view>& taken) {
  if (name.find('\0') != std::string_view::npos) {
    return InvalidModel(where.substr(0, where.find('\0')) + "...' has a NUL in its name");
  }
  return taken.insert(name).second ? Status() : InvalidModel(where + " is there twice");
}

Status VerifyPorts(const schema::Model& model, const std::string& kind,
                   const flatbuffers::Vector<flatbuffers::Offset<schema::Port>>& ports) {
  if (ports.size() == 0) return InvalidModel("the model has no " + kind);
  std::set<std::string_view> names;
  for (const schema::Port* port : ports) {
    const std::string where = kind + " '" + port->name()->str() + "'";
    TARE_RETURN_IF_ERROR(VerifyName(where, port->name()->string_view(), names));
    if (port->tensor() >= model.tensors()->size() ||
        !IsActivation(*model.tensors()->Get(port->tensor()))) {
      return InvalidModel(where + " is no activation");
    }
    if (port->index_limit() < 0 || port->magnitude_limit() < 0) {
      return InvalidModel(where + " has a negative limit");
    }
    if (!(port->tolerance().value_or(0) >= 0)) {
      return InvalidModel(where + " has a tolerance that is not valid");
    }
    if (port->preprocessing() != nullptr) {
      if (HoldsIntegers(*model.tensors()->Get(port->tensor()))) {
        return InvalidModel(where + " holds integers, and so cannot take images");
      }
      TARE_RETURN_IF_ERROR(At(where, VerifyPreprocessing(*port->preprocessing())));
    }
  }
  return {};
}

// ResolveShapes compares their shapes.
Status VerifyStates(const schema::Model& model) {
  std::vector<uint8_t> is_tied(model.inputs()->size());
  for (const schema::State& state : StatesOf(model)) {
    if (state.input() >= is_tied.size() || state.output() >= model.outputs()->size() ||
        is_tied[state.input()]++ > 0)
      return InvalidModel("a state names a port that does not exist, or an input that another has");
    const schema::Tensor& input =
        *model.tensors()->Get(model.inputs()->Get(state.input())->tensor());
    const schema::Tensor& output =
        *model.tensors()->Get(model.outputs()->Get(state.output())->tensor());
    if (input.type() != output.type() || HasScales(input) != HasScales(output) ||
        (HasScales(input) && GridOf(input) != GridOf(output)))
      return InvalidModel("a state's input and output differ in type, scale or zero point");
  }
  return {};
}

}  // namespace

Status VerifyInterface(const schema::Model& model) {
  std::set<std::string_view> names;
  for (const schema::Dimension* dimension : *model.dimensions()) {
    const std::string where = "dimension '" + dimension->name()->str() + "'";
    TARE_RETURN_IF_ERROR(VerifyName(where, dimension->name()->string_view(), names));
    if (dimension->default_size() < 0) return InvalidModel(where + " has a negative size");
  }
  TARE_RETURN_IF_ERROR(VerifyPorts(model, "input", *model.inputs()));
  TARE_RETURN_IF_ERROR(VerifyPorts(model, "output", *model.outputs()));
  return VerifyStates(model);
}

}  // namespace tare::format
