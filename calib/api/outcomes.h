// What the commands return. Public; include tare_host.h.
#ifndef TARE_CALIB_API_OUTCOMES_H_
#define TARE_CALIB_API_OUTCOMES_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "calib/base/interface/verdict.h"

namespace tare {

// Where a model ran.
struct Placement {
  // "runtime", "sim" or "float"
  std::string engine;
  // "cpu" or "cuda"
  std::string device;
};

struct RunOutcome {
  struct Output {
    std::string name;
    std::string type;
    // Empty if samples differ in shape. Each then has an array of its own, NAME/0 and so on.
    std::vector<int64_t> shape;
  };
  Placement ran;
  int64_t samples = 0;
  std::vector<Output> outputs;
  // The file of each sample or stream, if the data has several.
  std::vector<std::string> files;
  // Of a model with state. The samples are their steps, and the outputs have an entry for each
  // stream.
  int64_t streams = 0;
};

struct EvalOutcome {
  Placement ran;
  int64_t samples = 0;
  // For a classifier: a share of 1.
  std::optional<double> top1;
  // For a language model, with the number of tokens that it predicted.
  std::optional<double> perplexity;
  int64_t tokens = 0;
};

struct ValidateOutcome {
  // Empty if only the self-test's input ran.
  std::optional<int64_t> samples;
  std::vector<Verdict> verdicts;
};

struct BenchOutcome {
  struct Layer {
    std::string name;
    std::string op;
    double median_ms = 0;
  };
  double median_ms = 0;
  double min_ms = 0;
  double p90_ms = 0;
  int64_t runs = 0;
  int threads = 0;
  std::string instruction_set;
  std::string target;
  // With `profile`.
  std::vector<Layer> layers;
  struct Generation {
    int64_t context = 0;
    double prompt_tokens_per_second = 0;
    double decoding_tokens_per_second = 0;
  };
  // With a key-value cache. The times above are then those of one more token after the context.
  std::optional<Generation> generation;
};

struct ExportOutcome {
  // "onnx" or "tflite"
  std::string format;
  int64_t bytes = 0;
  int64_t float_ops = 0;
  // Named dimensions that the format cannot keep.
  std::map<std::string, int64_t> fixed_dimensions;
};

// One thing that Tare can use, as this machine has it.
struct Finding {
  std::string name;
  std::string found;
  // Empty if nothing is lacking.
  std::string remedy;
};

}  // namespace tare

#endif  // TARE_CALIB_API_OUTCOMES_H_
