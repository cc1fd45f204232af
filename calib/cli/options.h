#ifndef TARE_CALIB_CLI_OPTIONS_H_
#define TARE_CALIB_CLI_OPTIONS_H_

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "calib/data/images/preprocess_options.h"
#include "calib/scheme/recipe/recipe.h"
#include "models/graph/shape.h"

namespace tare::cli {

enum class EngineKind : uint8_t { kRuntime, kSim, kFloat };

enum class DeviceChoice : uint8_t { kAuto, kCpu, kCuda };

// A recipe, and the flags that override its top-level keys.
struct RecipeFlags {
  std::optional<std::string> name;
  std::optional<int32_t> weight_bits;
  std::optional<int32_t> activation_bits;
  std::optional<std::string> observer;
  std::optional<double> percentile;
  std::optional<int64_t> epochs;
  std::optional<TrainingRecipe::Loss> loss;
};

// The command line, parsed. Each command has flags for only some of it.
struct Options {
  // argv[0]
  std::string program;
  // The rest of argv.
  std::vector<std::string> arguments;
  std::filesystem::path model;
  std::filesystem::path data;
  std::filesystem::path eval_data;
  std::filesystem::path classes;
  std::filesystem::path output;
  std::filesystem::path init;
  std::filesystem::path checkpoint;
  std::filesystem::path report;
  std::filesystem::path save_recipe;
  std::optional<int64_t> max_size;
  std::optional<double> max_drop;
  std::string metric_command;
  bool lower_is_better = false;
  DimSizes dimensions;
  // Tensors at which to cut a float model.
  std::vector<std::string> outputs;
  PreprocessOptions preprocess;
  RecipeFlags recipe;
  std::optional<EngineKind> engine;
  std::optional<int64_t> samples;
  std::vector<std::string> targets;
  std::chrono::seconds timeout{30};
  int64_t batch_size = 0;
  std::optional<uint64_t> seed;
  int threads = 1;
  bool threads_given = false;
  DeviceChoice device = DeviceChoice::kAuto;
  int64_t workers = 1;
  // Among those on this machine.
  int worker_index = 0;
  std::chrono::seconds worker_timeout{600};
  double seconds = 2;
  double min_top1 = 0;
  bool simulate_only = false;
  bool resume = false;
  // No flag: the checkpoint is from when images were sorted as text, and calibration saw the
  // held-out samples. It is exact only if it goes on that way.
  bool resumes_old_run = false;
  bool profile = false;
  bool json = false;

  bool searches_widths() const { return max_size || max_drop; }
};

}  // namespace tare::cli

#endif  // TARE_CALIB_CLI_OPTIONS_H_
