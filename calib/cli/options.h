#ifndef TARE_CALIB_CLI_OPTIONS_H_
#define TARE_CALIB_CLI_OPTIONS_H_

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "calib/data/preprocess_options.h"
#include "calib/observers/observer.h"
#include "models/graph/shape.h"

namespace tare::cli {

inline constexpr int64_t kCalibrationSamples = 512;

enum class EngineKind : uint8_t { kRuntime, kSim, kFloat };

// The command line, parsed. Each command has flags for only some of it.
struct Options {
  // argv[0]
  std::string program;
  std::filesystem::path model;
  std::filesystem::path data;
  std::filesystem::path eval_data;
  std::filesystem::path output;
  DimSizes dimensions;
  PreprocessOptions preprocess;
  ObserverOptions observer;
  std::optional<EngineKind> engine;
  std::optional<int64_t> samples;
  std::vector<std::string> targets;
  std::chrono::seconds timeout{30};
  int64_t batch_size = 0;
  uint64_t seed = 0;
  int threads = 1;
  double seconds = 2;
  bool json = false;
};

}  // namespace tare::cli

#endif  // TARE_CALIB_CLI_OPTIONS_H_
