#include "models/importing/refusals.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace tare::importing {

void Refusals::Add(const SourceGraph::Node& node, const std::string& reason) {
  auto kind = std::ranges::find(kinds_, node.type, &Kind::type);
  if (kind == kinds_.end()) kind = kinds_.insert(kind, {node.type, node.Describe(), reason});
  ++kind->count;
  ++count_;
}

std::vector<std::string> Refusals::Lines() const {
  std::vector<std::string> lines;
  for (const auto& [type, node, reason, count] : kinds_) {
    lines.push_back(count == 1 ? fmt::format("{}: {}", node, reason)
                               : fmt::format("{} nodes, such as {}: {}", count, node, reason));
  }
  return lines;
}

std::string Refusals::Describe() const {
  return fmt::format("{} {} not supported:\n  {}", count_, count_ == 1 ? "node is" : "nodes are",
                     fmt::join(Lines(), "\n  "));
}

std::string Refusals::DescribeInline() const { return fmt::to_string(fmt::join(Lines(), "; ")); }

}  // namespace tare::importing
