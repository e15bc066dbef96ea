#include "numerics/origins.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "ops/operators.h"

namespace etinspect {
namespace {

const Node* quantizer_of(const Graph& graph, ValueId id) {
  const Value& value = graph.values[id];
  if (value.producer && family_of(graph.nodes[*value.producer].op) == Family::kQuantize)
    return &graph.nodes[*value.producer];
  const auto reader = std::ranges::find_if(value.users, [&](NodeId user) {
    return family_of(graph.nodes[user].op) == Family::kDequantize && graph.nodes[user].inputs.front() == id;
  });
  return reader == value.users.end() ? nullptr : &graph.nodes[*reader];
}

}  // namespace

bool has_origin_names(const Graph& graph) {
  return std::ranges::any_of(graph.nodes, [](const Node& node) { return !node.origin.empty(); });
}

bool is_same_graph(const Graph& a, const Graph& b) {
  return std::ranges::equal(a.nodes, b.nodes, [](const Node& x, const Node& y) {
    return std::tie(x.name, x.op, x.module, x.inputs, x.outputs) ==
           std::tie(y.name, y.op, y.module, y.inputs, y.outputs);
  });
}

std::vector<std::string> origin_keys(const Graph& graph, bool by_name) {
  std::vector<std::string> operators(graph.nodes.size());
  std::vector<bool> is_inner_piece(graph.nodes.size());
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const Node& node = graph.nodes[id];
    // Without names, a weight's preparation would count as an occurrence in only some builds.
    if (is_quantization(node) || (by_name ? node.origin.empty() : is_constant(graph, node))) continue;
    operators[id] = fmt::format("{} {} {}", node.subgraph, node.module.value_or(""),
                                by_name ? node.origin : common_name(node.op));
    for (const ValueId input : node.inputs) {
      const std::optional<NodeId> producer = graph.values[before_quantization(graph, input)].producer;
      if (by_name && producer && operators[*producer] == operators[id]) is_inner_piece[*producer] = true;
    }
  }
  std::vector<std::string> keys(graph.values.size());
  std::map<std::string_view, int> seen;
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    if (operators[id].empty() || is_inner_piece[id]) continue;
    const int occurrence = seen[operators[id]]++;
    const std::vector<ValueId>& outputs = graph.nodes[id].outputs;
    for (std::size_t i = 0; i < outputs.size(); ++i)
      keys[outputs[i]] = fmt::format("{} {} {}", operators[id], occurrence, i);
  }
  for (ValueId value = 0; value < keys.size(); ++value) {
    if (keys[value].empty()) keys[value] = keys[before_quantization(graph, value)];
  }
  return keys;
}

std::string quantization_steps(const Graph& graph, ValueId value) {
  std::string steps;
  for (const ValueId origin = before_quantization(graph, value); value != origin;) {
    const Node& node = graph.nodes[graph.values[value].producer.value_or(0)];
    steps += fmt::format(" {} {}", base_op(node.op), node.quantization.value_or(Quantization{}).scale);
    value = node.inputs.front();
  }
  return steps;
}

std::optional<Quantization> quantization_of(const Graph& graph, ValueId value) {
  const Node* node = quantizer_of(graph, value);
  return node == nullptr ? std::nullopt : node->quantization;
}

bool is_quantized(const Graph& graph, ValueId value) { return quantizer_of(graph, value) != nullptr; }

}  // namespace etinspect
