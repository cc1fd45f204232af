#ifndef TARE_MODELS_IMPORTING_SOURCE_GRAPH_H_
#define TARE_MODELS_IMPORTING_SOURCE_GRAPH_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "models/graph/graph.h"
#include "models/importing/options.h"
#include "models/importing/source_node.h"
#include "sdk/base/errors.h"

namespace tare::importing {

// Which of an operator's inputs may depend on the model's. The rest are literals.
enum class Variable : uint8_t { kNone, kFirst, kFirstTwo, kAnyOne, kAllButSecond, kAll };

struct NodeImporter {
  Variable variable;
  // Returns the node's first output, or the one asked for if it splits.
  std::function<Result<Tensor>(SourceNode)> import;
  bool splits = false;
};

// A model in the terms that all formats share. Tensors are known by name; an optional one that is
// left out has none. What can fail is put off, since no output may need it.
struct SourceGraph {
  struct Input {
    std::string name;
    // An axis of unknown size has a name, or else the size 0.
    Result<Shape> shape;
  };
  struct Constant {
    std::string name;
    std::function<Result<Literal>()> read;
  };
  struct Node {
    std::string name;
    // The operator, as its format spells it.
    std::string type;
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    // Makes the checks that need no shapes.
    std::function<Result<NodeImporter>()> prepare;
    // Of the inputs after this many, only the shape or type is read.
    size_t read_inputs = std::numeric_limits<size_t>::max();

    // "node 'stem' (Conv)"
    std::string Describe() const;
  };

  std::vector<Input> inputs;
  std::vector<Constant> constants;
  std::vector<Node> nodes;
  std::vector<std::string> outputs;
  // With external data.
  int64_t file_bytes = 0;
  // By tensor, of those whose type Tare has. Import functions compute integers in any type that
  // holds them, and the result is then cast to this.
  std::unordered_map<std::string, ElementType> types;
};

// Folds constants and shape arithmetic. One error lists all unsupported nodes.
Result<Graph> Import(const SourceGraph& source, const Options& options);

// Bytes are left out, since they stand for pixels or quantized values more often than for integers.
inline bool IsInputType(std::optional<ElementType> type) {
  return type && (type == ElementType::kBool || InterfaceTypeOf(*type) == type);
}

// The error for a model that is not float, as `evidence` shows.
Status AlreadyQuantized(std::string_view evidence);

}  // namespace tare::importing

#endif  // TARE_MODELS_IMPORTING_SOURCE_GRAPH_H_
