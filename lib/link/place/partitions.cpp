// A partition cannot hold both ends of a path that leaves it, so a node on such a path splits the model:
//
//   [ partition 1 ] -> layer_norm -> [ partition 2 ]      layer_norm splits 1 from 2
//                      arange ----->                      arange only feeds 2, and could run before 1
#include "link/place/partitions.h"

#include <algorithm>
#include <map>

#include "ops/operators.h"

namespace etinspect {
namespace {

/// The nearest partitions that each node reaches through the nodes for which `is_on_path` holds.
template <typename Test>
std::vector<std::optional<Partitioning::Split>> splits_through(
    const Graph& graph, const std::vector<std::vector<std::size_t>>& partitions_of, Test is_on_path) {
  const std::size_t count = graph.nodes.size();
  std::vector<std::optional<std::size_t>> after(count);
  std::vector<std::optional<std::size_t>> before(count);
  for (NodeId id = 0; id < count; ++id) {
    if (!partitions_of[id].empty()) {
      after[id] = partitions_of[id].front();
      before[id] = partitions_of[id].back();
    } else if (is_on_path(id)) {
      for (const ValueId input : graph.nodes[id].inputs) {
        if (const auto producer = graph.values[input].producer)
          after[id] = std::max(after[id], after[*producer]);
      }
    }
  }
  std::vector<std::optional<Partitioning::Split>> splits(count);
  for (auto id = static_cast<NodeId>(count); id-- > 0;) {
    if (!partitions_of[id].empty() || !is_on_path(id)) continue;
    for (const ValueId output : graph.nodes[id].outputs) {
      for (const NodeId user : graph.values[output].users) {
        if (before[user] && (!before[id] || before[user] < before[id])) before[id] = before[user];
      }
    }
    if (after[id] && before[id] && after[id] < before[id])
      splits[id] = Partitioning::Split{*after[id], *before[id]};
  }
  return splits;
}

}  // namespace

Partitioning partitioning_of(const Delegation& delegation) {
  const Graph& graph = delegation.method->graph;
  Partitioning result;
  std::map<InstructionId, std::size_t> positions;
  for (const auto& [instruction, backend] : delegation.delegate_calls) {
    positions[instruction] = result.partitions.size();
    result.partitions.push_back({instruction, backend});
  }
  for (const Delegation::NodePlace& place : delegation.nodes) {
    std::vector<std::size_t>& partitions = result.partitions_of.emplace_back();
    if (!place.backend) continue;
    for (const InstructionId instruction : place.instructions)
      partitions.push_back(positions.at(instruction));
  }

  const auto is_outside = [&](NodeId id) { return !delegation.nodes[id].is_undecided; };
  const auto only_converts = [&](NodeId id) { return is_outside(id) && is_quantization(graph.nodes[id]); };
  result.splits = splits_through(graph, result.partitions_of, is_outside);
  // The dequantize and quantize nodes around a float operator are there only because of that operator, so
  // they are not blamed for the split. They count only on a path that has no other kind of node.
  const auto by_conversions = splits_through(graph, result.partitions_of, only_converts);
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    if (only_converts(id)) result.splits[id] = by_conversions[id];
  }
  return result;
}

}  // namespace etinspect
