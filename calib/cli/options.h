#ifndef TARE_CALIB_CLI_OPTIONS_H_
#define TARE_CALIB_CLI_OPTIONS_H_

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "calib/api/options.h"

namespace tare::cli {

// The command line, parsed. Each command has flags for only some of it.
struct Options : QuantizeOptions {
  // argv[0]
  std::string program;
  // The rest of argv.
  std::vector<std::string> arguments;
  CallOptions call;
  SearchOptions search;
  std::filesystem::path checkpoint;
  std::optional<EngineKind> engine;
  std::vector<std::string> targets;
  std::chrono::seconds timeout = BenchOptions().timeout;
  int64_t worker_count = 1;
  std::chrono::seconds worker_timeout{600};
  double seconds = BenchOptions().seconds;
  double min_top1 = 0;
  bool resume = false;
  bool profile = false;
  std::optional<int32_t> context;
  bool json = false;
};

}  // namespace tare::cli

#endif  // TARE_CALIB_CLI_OPTIONS_H_
