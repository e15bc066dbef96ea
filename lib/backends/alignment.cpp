#include "backends/alignment.h"

#include "base/text.h"
#include "ops/operators.h"

namespace etinspect {

std::optional<Pairing> pair_in_order(std::size_t items, std::size_t candidates,
                                     const std::function<bool(std::size_t, std::size_t)>& fits) {
  Pairing pairing;
  for (std::size_t candidate = 0; candidate < candidates && pairing.size() < items; ++candidate) {
    if (fits(pairing.size(), candidate)) pairing.emplace_back(candidate);
  }
  if (pairing.size() < items) return std::nullopt;
  for (std::size_t item = items, candidate = candidates; item > 0;) {
    if (!fits(item - 1, --candidate)) continue;
    if (pairing[--item] != candidate) pairing[item].reset();
  }
  return pairing;
}

std::optional<NodeId> only_user(const Graph& graph, const std::unordered_set<NodeId>& inside, NodeId node) {
  do {
    if (graph.nodes[node].outputs.empty()) return std::nullopt;
    const Value& value = graph.values[graph.nodes[node].outputs.front()];
    if (value.is_graph_output || value.users.size() != 1 || !inside.contains(value.users.front()))
      return std::nullopt;
    node = value.users.front();
  } while (is_quantization(graph.nodes[node]));
  return node;
}

void absorb_fused(const Graph& graph, const std::unordered_set<NodeId>& inside, std::vector<NodeId>& nodes,
                  const std::function<bool(NodeId)>& is_fused) {
  while (!nodes.empty()) {
    const std::optional<NodeId> next = only_user(graph, inside, nodes.back());
    if (!next || !is_fused(*next)) return;
    nodes.push_back(*next);
  }
}

bool is_heavy(std::string_view op) {
  const Family family = family_of(op);
  return family == Family::kConvolution || family == Family::kMatrix;
}

bool is_clamp(std::string_view op) { return lists("relu hardtanh clamp", base_op(op)); }

}  // namespace etinspect
