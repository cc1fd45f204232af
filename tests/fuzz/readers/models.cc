#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <optional>
#include <vector>

#include "calib/scheme/recipe/plan.h"
#include "models/onnx/import.h"
#include "models/passes/optimize.h"
#include "models/tflite/import.h"
#include "sdk/format/mapped_file.h"
#include "tests/fuzz/dice.h"
#include "tests/fuzz/readers/readers.h"
#include "tests/support/float_reference.h"

namespace tare::fuzz {
namespace {

using Tensors = std::vector<std::vector<double>>;

constexpr int64_t kMaxElements = 1500;

DimSizes SmallSizes(const Graph& graph) {
  DimSizes sizes;
  for (const Port& input : graph.inputs) {
    for (const Dim& dim : graph.values[input.value].shape) {
      for (const std::string& name : dim.names()) sizes[name] = 2;
    }
  }
  return sizes;
}

// Folding rounds to float, which only constants of a moderate size keep from mattering.
bool IsSmallAndTame(const Graph& graph, const DimSizes& sizes) {
  const auto is_tame = [](float x) { return x == 0 || (std::abs(x) > 1e-4f && std::abs(x) < 16); };
  int64_t elements = 0;
  for (const Value& value : graph.values) {
    const std::optional<int64_t> count = ElementCount(value.shape).Evaluate(sizes);
    if (!count || *count > kMaxElements - elements) return false;
    elements += *count;
    if (!value.constant || value.holds_integers()) continue;
    if (!std::ranges::all_of(value.elements<float>(), is_tame)) return false;
  }
  return true;
}

Tensors DrawInputs(const Graph& graph, const DimSizes& sizes) {
  Dice dice(0);
  Tensors inputs;
  for (const Port& input : graph.inputs) {
    inputs.emplace_back(ElementCount(graph.values[input.value].shape).Evaluate(sizes).value_or(0));
    for (double& x : inputs.back())
      x = graph.values[input.value].holds_integers() ? 1 : dice.Real(-1, 1);
  }
  return inputs;
}

Status CheckSameResults(const Graph& imported, const Graph& optimized) {
  const DimSizes sizes = SmallSizes(imported);
  if (!IsSmallAndTame(imported, sizes)) return {};
  const Tensors inputs = DrawInputs(imported, sizes);
  Tensors expected;
  try {
    expected = RunReference(imported, inputs, sizes);
  } catch (const std::exception&) {
    // It needs other sizes or indices.
    return {};
  }
  const Tensors actual = RunReference(optimized, inputs, sizes);
  const auto agree = [](double a, double b) {
    return !(std::abs(a) < 1e3) || std::abs(a - b) < 0.01 * (1 + std::abs(a));
  };
  for (size_t i = 0; i < expected.size(); ++i) {
    if (std::ranges::equal(expected[i], actual[i], agree)) continue;
    return Internal(fmt::format("output '{}' changes when '{}' becomes '{}'",
                                imported.outputs[i].name, ListOps(imported), ListOps(optimized)));
  }
  return {};
}

Result<Verdict> ExerciseGraph(const Result<Graph>& imported) {
  if (!imported.ok()) return Refused(imported.status());
  Graph graph = *imported;
  if (const Status status = Optimize(graph); !status.ok()) return Refused(status);
  TARE_RETURN_IF_ERROR(CheckSameResults(*imported, graph));
  const Result<Graph> placed = Place(std::move(graph), Recipe());
  if (!placed.ok()) return Refused(placed.status());
  if (const Status status = CheckRunsOnDevice(*placed); !status.ok()) return Refused(status);
  return Verdict::kRead;
}

}  // namespace

Result<Verdict> ExerciseOnnx(const std::filesystem::path& file) {
  return ExerciseGraph(ImportOnnx(file));
}

Result<Verdict> ExerciseTflite(const std::filesystem::path& file) {
  const Result<format::MappedFile> mapped = format::MappedFile::Open(file.string());
  if (!mapped.ok()) return Refused(mapped.status());
  // A sanitizer knows where the heap's blocks end, but not where a mapping does.
  const std::vector<std::byte> bytes(mapped->bytes().begin(), mapped->bytes().end());
  return ExerciseGraph(ImportTflite(bytes));
}

}  // namespace tare::fuzz
