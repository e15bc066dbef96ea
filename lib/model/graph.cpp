#include "model/graph.h"

#include <algorithm>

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

bool is_constant(const Graph& graph, const Node& node) {
  return !node.inputs.empty() &&
         std::ranges::all_of(node.inputs, [&](ValueId input) { return graph.values[input].is_constant; });
}

bool is_within(std::string_view module, std::string_view ancestor) {
  return ancestor.empty() || (consume(module, ancestor) && (module.empty() || module.front() == '.'));
}

std::string_view parent_module(std::string_view module) {
  const std::size_t dot = module.rfind('.');
  return module.substr(0, dot == std::string_view::npos ? 0 : dot);
}

}  // namespace etinspect
