#include "numerics/dataflow.h"

#include <algorithm>
#include <set>

#include "base/lists.h"
#include "ops/operators.h"

namespace etinspect {
namespace {

bool has_a_reader(const Graph& graph, ValueId id) {
  const Value& value = graph.values[id];
  return value.is_graph_output || std::ranges::any_of(value.users, [&](NodeId user) {
           return family_of(graph.nodes[user].op) != Family::kBookkeeping;
         });
}

/// Whether the value is a convolution's result, or was made from one by nodes that keep its axes.
bool follows_a_convolution(const Graph& graph, ValueId value) {
  // Limit the walk. It runs for every value, so a long residual stream would take quadratic time.
  constexpr int kMostSteps = 32;
  for (int step = 0; step < kMostSteps; ++step) {
    const std::optional<NodeId> producer = graph.values[before_quantization(graph, value)].producer;
    if (!producer || graph.nodes[*producer].inputs.empty()) return false;
    const Family family = family_of(graph.nodes[*producer].op);
    if (family == Family::kConvolution || family == Family::kBatchNorm) return true;
    if (family != Family::kElementwise) return false;
    value = graph.nodes[*producer].inputs.front();
  }
  return false;
}

bool changes_no_number(const Node& node) {
  const Family family = family_of(node.op);
  return family == Family::kReshape || family == Family::kTranspose || family == Family::kSlice ||
         family == Family::kBookkeeping || may_vanish(node);
}

}  // namespace

std::vector<const Node*> nodes_since(const Graph& graph, ValueId value, const std::vector<bool>& known) {
  std::set<const Node*> found;
  for (std::vector<ValueId> pending = {value}; !pending.empty();) {
    const std::optional<NodeId> producer = graph.values[pending.back()].producer;
    pending.pop_back();
    if (!producer || !found.insert(&graph.nodes[*producer]).second) continue;
    for (const ValueId input : graph.nodes[*producer].inputs) {
      if (!known[input] && !graph.values[input].is_constant) pending.push_back(input);
    }
  }
  return {found.begin(), found.end()};
}

std::vector<std::size_t> inputs_read_by(const Graph& graph, const std::vector<const Node*>& nodes) {
  std::set<ValueId> read;
  for (const Node* node : nodes) read.insert(node->inputs.begin(), node->inputs.end());
  std::vector<std::size_t> positions;
  for (std::size_t i = 0; i < graph.user_inputs.size(); ++i) {
    if (read.contains(graph.user_inputs[i])) positions.push_back(i);
  }
  return positions;
}

bool is_state(const Graph& graph, ValueId id) {
  const Value& value = graph.values[id];
  // The arguments of a branch or of a loop's body have no producer either.
  return !value.producer && !value.is_constant && !value.users.empty() &&
         graph.nodes[value.users.front()].subgraph == 0 && std::ranges::count(graph.user_inputs, id) == 0;
}

bool is_read(const RunValues& run, const LinkedValue& value) {
  const Graph* graph = run.graph();
  if (graph == nullptr || value.role != ValueRole::kOutput) return true;
  if (value.value) return has_a_reader(*graph, *value.value);
  // The node that made the value is not known. Count it as read if it would be for any of the candidates.
  const std::vector<const Node*>& nodes = value.location.nodes;
  return value.from_delegate || value.delegate_id || nodes.empty() ||
         std::ranges::any_of(nodes, [&](const Node* node) {
           return node->outputs.size() < 2 || value.index >= node->outputs.size() ||
                  has_a_reader(*graph, node->outputs[value.index]);
         });
}

std::optional<std::size_t> channel_axis(const RunValues& run, const LinkedValue& value) {
  const std::size_t rank = value.layout.sizes.size();
  if (rank == 0) return std::nullopt;
  const bool has_channels_first =
      rank == 4 || (rank > 2 && value.value && follows_a_convolution(*run.graph(), *value.value));
  return has_channels_first ? 1 : rank - 1;
}

const Node* sole_layer(const LinkedValue& value, const std::vector<const Node*>& suspects) {
  const std::vector<const Node*> computing = filtered(
      suspects, [](const Node* node) { return !is_quantization(*node) && !changes_no_number(*node); });
  if (computing.empty()) return nullptr;
  const auto was_fused = [&](const Node* node) { return std::ranges::count(value.fused, node) > 0; };
  return computing.size() == 1 || std::ranges::all_of(computing, was_fused) ? computing.front() : nullptr;
}

}  // namespace etinspect
