#include "calib/data/sound/framing.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "calib/base/messages.h"
#include "models/graph/states.h"

namespace tare {
namespace {

// The one that is longer than 1, or else the last that has a name.
std::optional<size_t> TimeAxisOf(const Shape& shape) {
  std::optional<size_t> fixed;
  std::optional<size_t> named;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (!shape[axis].is_static()) {
      named = axis;
    } else if (shape[axis] != Dim(1)) {
      if (fixed) return std::nullopt;
      fixed = axis;
    }
  }
  // As [1, 80, frames] is a spectrogram.
  if (fixed && named > fixed) return std::nullopt;
  return fixed ? fixed : named;
}

Result<Port*> FindSoundInput(Graph& graph) {
  std::vector<std::string> names;
  Port* found = nullptr;
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    if (IsStateInput(graph, i) || graph.inputs[i].only_value) continue;
    found = &graph.inputs[i];
    names.push_back(found->name);
  }
  if (names.size() == 1) return found;
  return InvalidArgument(fmt::format(
      "sound feeds one input, but the model has '{}'; tie its states with --state, or give arrays",
      fmt::join(names, "', '")));
}

// That of an input such as Silero's.
std::optional<int32_t> RateOf(const Graph& graph) {
  for (const Port& input : graph.inputs) {
    if (input.only_value && (input.name == "sr" || input.name.ends_with("_rate")))
      return static_cast<int32_t>(*input.only_value);
  }
  return std::nullopt;
}

}  // namespace

Status CheckFraming(const Framing& framing, const Shape& shape) {
  const std::optional<size_t> axis = TimeAxisOf(shape);
  if (!axis) {
    return InvalidArgument(
        fmt::format("it is {}, and sound needs one axis of samples; if it takes a spectrogram or "
                    "several channels, give those as arrays",
                    ToString(shape)));
  }
  constexpr int32_t kMost = 1 << 24;
  const auto [rate, frame, hop, full_scale] = framing;
  const int32_t least = frame == 0 ? 0 : 1;
  if (rate < 1 || rate > kMost || frame < 0 || frame > kMost || hop < least || hop > frame ||
      !std::isnormal(full_scale)) {
    return InvalidArgument(
        fmt::format("it cannot take sound as {}; the rate and the scale must be above 0, and --hop "
                    "from 1 to --frame",
                    Describe(framing)));
  }
  if (!shape[*axis].is_static() || shape[*axis] == Dim(frame)) return {};
  return InvalidArgument(fmt::format("it is {}, and cannot take frames of {}; leave --frame out",
                                     ToString(shape), frame));
}

Status SetFraming(const SoundOptions& options, Graph& graph) {
  TARE_ASSIGN_OR_RETURN(Port * input, FindSoundInput(graph));
  const Shape& shape = graph.values[input->value].shape;
  const std::optional<size_t> axis = TimeAxisOf(shape);
  const std::optional<int32_t> own_rate = RateOf(graph);
  Framing framing = input->framing.value_or(
      Framing{.sample_rate = own_rate.value_or(0),
              .frame = axis ? static_cast<int32_t>(shape[*axis].Evaluate({}).value_or(0)) : 0});
  framing.sample_rate = options.sample_rate.value_or(framing.sample_rate);
  framing.frame = options.frame.value_or(framing.frame);
  framing.hop = options.hop.value_or(framing.hop > 0 ? framing.hop : framing.frame);
  framing.full_scale = options.full_scale.value_or(framing.full_scale);
  if (framing.sample_rate == 0)
    return InvalidArgument(
        "the model's sample rate is not known; state it, as in --sample-rate 16000");
  if (own_rate && framing.sample_rate != own_rate) {
    return InvalidArgument(
        fmt::format("--sample-rate is {}, but the model was imported for {}; it names the model's "
                    "rate, and --resample converts files to that",
                    framing.sample_rate, *own_rate));
  }
  if (axis && framing.frame == 0 && (options.hop || !graph.states.empty())) {
    return InvalidArgument(fmt::format(
        "input '{}' is {}, so it does not say how long a frame is; state that with --frame",
        input->name, ToString(shape)));
  }
  TARE_RETURN_IF_ERROR(At("input '" + input->name + "'", CheckFraming(framing, shape)));
  if (input->framing && input->framing != framing)
    LogNote("the flags replace the stored framing ({}) with: {}", Describe(*input->framing),
            Describe(framing));
  input->framing = framing;
  return {};
}

std::vector<int64_t> ShapeOfFrame(const Shape& shape, int64_t samples) {
  std::vector<int64_t> sizes(shape.size(), 1);
  sizes[TimeAxisOf(shape).value()] = samples;
  return sizes;
}

std::string Describe(const Framing& framing) {
  std::string text = fmt::format("{} Hz, ", framing.sample_rate);
  text += framing.frame == 0
              ? "whole files"
              : fmt::format("frames of {} samples every {}", framing.frame, framing.hop);
  return framing.full_scale == 1 ? text
                                 : fmt::format("{}, full scale {:g}", text, framing.full_scale);
}

}  // namespace tare
