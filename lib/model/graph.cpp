#include "model/graph.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace etinspect {

bool TensorType::admits(const TensorLayout& layout) const {
  if (dtype != DType::kUnknown && dtype != layout.dtype) return false;
  return std::ranges::equal(shape, layout.sizes, [](const Dimension& expected, std::int64_t size) {
    const auto* fixed = std::get_if<std::int64_t>(&expected);
    return fixed == nullptr || *fixed == size;
  });
}

std::span<const double> Node::scalar(std::string_view argument) const {
  const auto found = std::ranges::find(scalars, argument, &ScalarArgument::name);
  return found == scalars.end() ? std::span<const double>() : found->numbers;
}

std::string_view base_op(std::string_view op) {
  const std::size_t dot = op.find('.');
  return dot == std::string_view::npos ? op : before(op.substr(dot + 1), ".");
}

bool is_quantization(const Node& node) {
  const std::string_view op = base_op(node.op);
  return op.starts_with("quantize_") || op.starts_with("dequantize_") || op.starts_with("choose_qparams");
}

bool may_vanish(const Node& node) {
  constexpr std::array<std::string_view, 11> kVanishing = {"view_copy",
                                                           "view",
                                                           "alias_copy",
                                                           "alias",
                                                           "clone",
                                                           "_clone_dim_order",
                                                           "detach_copy",
                                                           "lift_fresh_copy",
                                                           "sym_size",
                                                           "_assert_scalar",
                                                           "_assert_tensor_metadata"};
  return std::ranges::count(kVanishing, base_op(node.op)) > 0 || node.op.starts_with("_operator.");
}

bool is_constant(const Graph& graph, const Node& node) {
  return !node.inputs.empty() &&
         std::ranges::all_of(node.inputs, [&](ValueId input) { return graph.values[input].is_constant; });
}

ValueId before_quantization(const Graph& graph, ValueId value) {
  while (const auto producer = graph.values[value].producer) {
    const Node& node = graph.nodes[*producer];
    if (!is_quantization(node) || node.inputs.empty() || node.outputs.size() != 1) break;
    value = node.inputs.front();
  }
  return value;
}

bool is_within(std::string_view module, std::string_view ancestor) {
  return ancestor.empty() || (consume(module, ancestor) && (module.empty() || module.front() == '.'));
}

std::string_view parent_module(std::string_view module) {
  const std::size_t dot = module.rfind('.');
  return module.substr(0, dot == std::string_view::npos ? 0 : dot);
}

}  // namespace etinspect
