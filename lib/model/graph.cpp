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

bool TensorType::admits_count_of(const Sizes& sizes) const {
  std::uint64_t count = 1;
  for (const std::int64_t size : sizes) count *= static_cast<std::uint64_t>(size);
  std::uint64_t fixed_count = 1;
  bool is_dynamic = false;
  for (const Dimension& size : shape) {
    const auto* fixed = std::get_if<std::int64_t>(&size);
    is_dynamic |= fixed == nullptr;
    if (fixed != nullptr) fixed_count *= static_cast<std::uint64_t>(*fixed);
  }
  return is_dynamic && fixed_count > 0 ? count % fixed_count == 0 : count == fixed_count;
}

TensorType TensorType::as_bounds() const {
  TensorType bounded{dtype, shape, fixed_sizes()};
  for (std::size_t i = 0; i < bounded.bounds.size(); ++i) {
    if (bounded.bounds[i] > 1) bounded.shape[i] = "<=" + std::to_string(bounded.bounds[i]);
  }
  return bounded;
}

Sizes TensorType::fixed_sizes() const {
  Sizes sizes;
  for (const Dimension& size : shape) {
    if (const auto* fixed = std::get_if<std::int64_t>(&size)) sizes.push_back(*fixed);
  }
  return sizes;
}

std::span<const double> Node::scalar(std::string_view argument) const {
  const auto found = std::ranges::find(scalars, argument, &ScalarArgument::name);
  return found == scalars.end() ? std::span<const double>() : found->numbers;
}

NodesByHandle nodes_by_handle(const Graph& graph) {
  NodesByHandle nodes(graph.nodes.size());
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const Node& node = graph.nodes[id];
    if (node.handle && node.subgraph == 0) nodes[*node.handle].push_back(id);
  }
  return nodes;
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
