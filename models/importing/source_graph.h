#ifndef TARE_MODELS_IMPORTING_SOURCE_GRAPH_H_
#define TARE_MODELS_IMPORTING_SOURCE_GRAPH_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <span>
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
    // If it chooses between two networks: the value to keep, unless the user says otherwise.
    std::optional<int64_t> usual_value;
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
    // The operators in its branches or its body.
    std::vector<std::string> inner_types;

    // "node 'stem' (Conv)"
    std::string Describe() const;
    // Goes by the names, since an operator may be unsupported, or a vendor's own.
    bool MayHaveWeights() const;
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
  // The shape that the file gives any tensor, as for an Input.
  std::function<Result<Shape>(const std::string&)> declared_shape;
};

// Folds constants and shape arithmetic. One error lists all unsupported nodes.
Result<Graph> Import(const SourceGraph& source, const Options& options);

// Imports a branch, one step of a loop or a function, with `arguments` for its inputs.
Result<std::vector<Tensor>> ImportBody(const SourceGraph& body, const SourceNode& caller,
                                       std::span<const Tensor> arguments);

}  // namespace tare::importing

#endif  // TARE_MODELS_IMPORTING_SOURCE_GRAPH_H_
