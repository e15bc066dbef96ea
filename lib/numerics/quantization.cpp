#include "numerics/quantization.h"

#include <fmt/format.h>

#include <algorithm>

#include "ops/operators.h"

namespace etinspect {
namespace {

/// The quantize node that made the integers `id`, or else a dequantize node that reads them.
const Node* quantizer_of(const Graph& graph, ValueId id) {
  const Value& value = graph.values[id];
  if (value.producer && family_of(graph.nodes[*value.producer].op) == Family::kQuantize)
    return &graph.nodes[*value.producer];
  const auto reader = std::ranges::find_if(value.users, [&](NodeId user) {
    return family_of(graph.nodes[user].op) == Family::kDequantize && graph.nodes[user].inputs.front() == id;
  });
  return reader == value.users.end() ? nullptr : &graph.nodes[*reader];
}

QuantizedRange range_between(const Quantization& quantization, double lowest, double highest) {
  return {quantization.scale, (lowest - quantization.zero_point) * quantization.scale,
          (highest - quantization.zero_point) * quantization.scale};
}

}  // namespace

std::optional<Operand> operand_of(const RunValues& run, const LinkedValue& value) {
  if (!value.tensor) return std::nullopt;
  Operand operand{*value.tensor, value.quantization};
  if (value.is_tap || !value.value || is_floating(value.layout.dtype)) return operand;
  const Node* quantizer = quantizer_of(*run.graph(), *value.value);
  if (quantizer == nullptr) return operand;
  operand.quantization = quantizer->quantization;
  return operand.quantization ? std::optional(operand) : std::nullopt;
}

ValueId stored_value(const Graph& graph, ValueId named, const LinkedValue& value) {
  if (!value.quantization) return named;
  for (const NodeId user : graph.values[named].users) {
    const Node& node = graph.nodes[user];
    if (family_of(node.op) == Family::kQuantize && node.quantization && !node.outputs.empty() &&
        static_cast<float>(node.quantization->scale) == static_cast<float>(value.quantization->scale))
      return node.outputs.front();
  }
  return named;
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

std::optional<QuantizedRange> quantized_range(const RunValues& run, const LinkedValue& value) {
  if (value.quantization) {
    return value.layout.dtype == DType::kUint8 ? range_between(*value.quantization, 0, 255)
                                               : range_between(*value.quantization, -128, 127);
  }
  const std::optional<NodeId> producer =
      value.value ? run.graph()->values[*value.value].producer : std::nullopt;
  if (!producer) return std::nullopt;
  const Node& node = run.graph()->nodes[*producer];
  const std::span<const double> lowest = node.scalar("quant_min");
  const std::span<const double> highest = node.scalar("quant_max");
  if (!node.quantization || lowest.empty() || highest.empty()) return std::nullopt;
  return range_between(*node.quantization, lowest.front(), highest.front());
}

}  // namespace etinspect
