#include "report/pictures/page_graph.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "link/place/partitions.h"
#include "model/type_text.h"
#include "report/fields.h"

namespace etinspect {
namespace {

/// "float32 [1, ≤127, 64]"; empty for a value that is no tensor.
std::string value_type_text(const Value& value) {
  if (!value.type) return {};
  return std::string(info(value.type->dtype).name) + " " + shape_with_bounds(*value.type);
}

Json page_values(const Graph& graph) {
  Json::array_t values;
  values.reserve(graph.values.size());
  for (const Value& value : graph.values) {
    Json& drawn = values.emplace_back(Json::object());
    drawn["type"] = value_type_text(value);
    if (!value.producer) drawn["name"] = value.name;
    if (value.is_constant) drawn["constant"] = true;
  }
  return values;
}

/// It computes a size or checks one, and so gives no tensor.
bool is_bookkeeping(const Node& node) { return !node.type && node.bodies.empty(); }

/// For each subgraph, the `cond`, `map` or `scan` that runs it.
std::map<SubgraphId, NodeId> callers_of_subgraphs(const Graph& graph) {
  std::map<SubgraphId, NodeId> callers;
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    for (const SubgraphId body : graph.nodes[id].bodies) callers[body] = id;
  }
  return callers;
}

Json page_nodes(const Delegation& delegation, const Partitioning& partitioning, PageStacks& stacks) {
  constexpr std::size_t kMostKeys = 13;
  const Graph& graph = delegation.method->graph;
  const std::map<SubgraphId, NodeId> callers = callers_of_subgraphs(graph);
  Json::array_t nodes(graph.nodes.size(), Json::object());
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const Node& node = graph.nodes[id];
    const Delegation::NodePlace& place = delegation.nodes[id];
    Json& drawn = reserve_keys(nodes[id], kMostKeys);
    drawn["name"] = node.name;
    drawn["op"] = node.op;
    drawn["module"] = node.module.value_or("");
    drawn["inputs"] = node.inputs;
    drawn["outputs"] = node.outputs;
    drawn["stack"] = stacks.number_of(node);
    // The rest are left out where they are empty, which keeps the page of a large model small.
    if (!node.original_op.empty()) drawn["original_op"] = node.original_op;
    if (!partitioning.partitions_of[id].empty()) drawn["partitions"] = partitioning.partitions_of[id];
    if (const auto& split = partitioning.splits[id]) drawn["splits"] = {split->after, split->before};
    if (place.is_undecided) drawn["undecided"] = true;
    if (place.instructions.empty()) drawn["no_instruction"] = true;
    if (is_constant(graph, node)) drawn["constant"] = true;
    if (is_bookkeeping(node)) drawn["bookkeeping"] = true;
    if (const auto caller = callers.find(node.subgraph); caller != callers.end())
      drawn["caller"] = caller->second;
  }
  return nodes;
}

}  // namespace

Json PageStacks::number_of(const Node& node) {
  const Frame* source = node.source();
  if (source == nullptr) return nullptr;
  const auto [entry, is_new] = numbers_.try_emplace(node.stack.get(), stacks_.size());
  if (is_new) {
    const Frame* shown = node.stack->better_source ? &*node.stack->better_source : source;
    stacks_.push_back(
        {{"source", SourceLine{shown}.flat()}, {"frames", field_type::json_of(stack_of(node), {})}});
  }
  return entry->second;
}

Json page_graph(const Delegation& delegation, PageStacks& stacks) {
  constexpr std::size_t kKeys = 7;
  const Graph& graph = delegation.method->graph;
  const Partitioning partitioning = partitioning_of(delegation);
  Json drawn = Json::object();
  reserve_keys(drawn, kKeys)["method"] = delegation.method->name;
  drawn["nodes"] = page_nodes(delegation, partitioning, stacks);
  drawn["values"] = page_values(graph);
  drawn["inputs"] = graph.user_inputs;
  drawn["outputs"] = Json::array();
  for (const std::optional<ValueId>& output : graph.user_outputs) {
    if (output) drawn["outputs"].push_back(*output);
  }
  // An ordered object looks for each new key among all the others, so this is a list of pairs.
  drawn["classes"] = Json::array();
  for (const auto& [module, name] : graph.module_classes)
    drawn["classes"].push_back(Json::array({module, name}));
  drawn["partitions"] = Json::array();
  for (const auto& [instruction, backend] : partitioning.partitions)
    drawn["partitions"].push_back({{"instruction", instruction}, {"backend", backend}});
  return drawn;
}

}  // namespace etinspect
