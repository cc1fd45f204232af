#include "models/attention/fuse.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>
#include <vector>

namespace tare::attention {
namespace {

class SiteReplacer {
 public:
  explicit SiteReplacer(Graph& graph) : graph_(graph) {}

  // Returns what stands for the site's result.
  Result<ValueId> Append(const Site& site, const Form& form) {
    std::vector<ValueId> operands;
    for (const Heads* heads : {&site.queries, &site.keys, &site.values}) {
      TARE_ASSIGN_OR_RETURN(const ValueId id, Reshaped(site, Current(heads->value), heads->shape));
      TARE_ASSIGN_OR_RETURN(operands.emplace_back(), Transposed(site, id, heads->order));
    }
    TARE_ASSIGN_OR_RETURN(operands.emplace_back(), MaskOf(site, form));
    operands.push_back(graph_.AddConstant(
        site.name + "/bias", {form.bias.heads, form.bias.distances()}, form.bias.entries));
    TARE_ASSIGN_OR_RETURN(ValueId result, graph_.AddNode(site.name, form.op, operands,
                                                         graph_.values[site.result.value].name));
    TARE_ASSIGN_OR_RETURN(result, Transposed(site, result, Inverse(site.result.order)));
    TARE_ASSIGN_OR_RETURN(result, Reshaped(site, result, graph_.values[site.result.value].shape));
    return results_[site.result.value] = result;
  }

 private:
  // One site's result may be the next one's operand.
  ValueId Current(ValueId id) const { return results_.contains(id) ? results_.at(id) : id; }

  Result<ValueId> Reshaped(const Site& site, ValueId id, Shape shape) {
    if (graph_.values[id].shape == shape) return id;
    return graph_.AddNode(site.name + "/reshape", Reshape{std::move(shape)}, {id});
  }

  Result<ValueId> Transposed(const Site& site, ValueId id, const Permutation& order) {
    if (std::ranges::is_sorted(order)) return id;
    return graph_.AddNode(site.name + "/transpose", Transpose{order}, {id});
  }

  Result<ValueId> MaskOf(const Site& site, const Form& form) {
    if (!form.mask) {
      return graph_.AddConstant(site.name + "/mask", {1, 1}, std::vector<int64_t>{1},
                                ElementType::kBool);
    }
    if (!masks_.contains(*form.mask)) {
      // Other numbers may have meant more to the source model, such as which text a token is of.
      std::ranges::find(graph_.inputs, *form.mask, &Port::value)->magnitude_limit = 1;
      TARE_ASSIGN_OR_RETURN(masks_[*form.mask],
                            graph_.AddNode(graph_.values[*form.mask].name + "/cast",
                                           Cast{ElementType::kBool}, {*form.mask}));
    }
    return masks_[*form.mask];
  }

  Graph& graph_;
  std::map<ValueId, ValueId> results_;
  // By input, its booleans.
  std::map<ValueId, ValueId> masks_;
};

}  // namespace

Status FuseAttention(Graph& graph) {
  std::vector<Finding> findings;
  Prober prober(graph, /*capacity=*/0);
  const Sites sites = FindSites(graph);
  for (const Site& site : sites.found) {
    if (site.past_keys) continue;
    if (const Result<Form> form = prober.Probe(site); form.ok()) findings.push_back({site, *form});
  }
  TARE_RETURN_IF_ERROR(Replace(graph, findings));
  Prune(graph);
  return {};
}

Status Replace(Graph& graph, std::span<const Finding> findings) {
  SiteReplacer replacer(graph);
  return Rebuild(graph, NoStandIns(graph), [&](const Node& node) -> Result<ValueId> {
    const auto found = std::ranges::find(
        findings, node.output, [](const Finding& each) { return each.site.result.value; });
    if (found == findings.end()) return node.output;
    return At("node '" + found->site.name + "'", replacer.Append(found->site, found->form));
  });
}

Status Rebuild(Graph& graph, std::vector<ValueId> stand_ins,
               const std::function<Result<ValueId>(const Node&)>& replace) {
  for (Node& node : std::exchange(graph.nodes, {})) {
    for (ValueId& input : node.inputs) input = stand_ins[input];
    TARE_ASSIGN_OR_RETURN(stand_ins[node.output], replace(node));
    if (stand_ins[node.output] == node.output) graph.nodes.push_back(std::move(node));
  }
  for (Port& output : graph.outputs) output.value = stand_ins[output.value];
  return {};
}

std::vector<ValueId> NoStandIns(const Graph& graph) {
  std::vector<ValueId> ids(graph.values.size());
  std::iota(ids.begin(), ids.end(), 0);
  return ids;
}

}  // namespace tare::attention
