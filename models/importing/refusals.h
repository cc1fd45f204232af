#ifndef TARE_MODELS_IMPORTING_REFUSALS_H_
#define TARE_MODELS_IMPORTING_REFUSALS_H_

#include <cstddef>
#include <string>
#include <vector>

#include "models/importing/source_graph.h"

namespace tare::importing {

// The unsupported nodes, by their operator.
class Refusals {
 public:
  void Add(const SourceGraph::Node& node, const std::string& reason);
  bool empty() const { return kinds_.empty(); }

  // A heading, and a line for each operator.
  std::string Describe() const;
  std::string DescribeInline() const;

 private:
  struct Kind {
    std::string type;
    std::string first_node;
    std::string first_reason;
    size_t count = 0;
  };

  std::vector<std::string> Lines() const;

  std::vector<Kind> kinds_;
  size_t count_ = 0;
};

}  // namespace tare::importing

#endif  // TARE_MODELS_IMPORTING_REFUSALS_H_
