#include "link/place/join.h"

#include <algorithm>

#include "base/lists.h"
#include "link/place/handles.h"

namespace etinspect {
namespace {

bool same_line(const Frame* a, const Frame* b) {
  return a != nullptr && b != nullptr && a->line == b->line && a->file == b->file;
}
bool same_type(const TensorType* a, const TensorType* b) { return a != nullptr && b != nullptr && *a == *b; }

void list_nodes(Symbol& symbol, const Graph& graph, std::span<const NodeId> nodes) {
  symbol.nodes.clear();
  symbol.handles.clear();
  for (const NodeId id : nodes) {
    symbol.nodes.push_back(&graph.nodes[id]);
    if (const auto handle = graph.nodes[id].handle) symbol.handles.push_back(*handle);
  }
  symbol.handles = distinct(std::move(symbol.handles));
}

}  // namespace

std::vector<NodeId> join_nodes(const Placement& placement, const std::vector<DebugHandle>& handles,
                               InstructionId instruction) {
  std::vector<NodeId> nodes;
  for (const DebugHandle handle : handles) {
    const auto found = placement.nodes_with_handle.find(handle);
    if (found == placement.nodes_with_handle.end()) continue;
    for (const NodeId node : found->second) {
      const std::vector<InstructionId>& options = placement.instructions_of[node];
      if (options.empty() || std::ranges::binary_search(options, instruction)) nodes.push_back(node);
    }
  }
  return nodes;
}

std::vector<const Node*> nodes_with_a_say(const std::vector<const Node*>& nodes) {
  if (nodes.size() < 2) return nodes;
  std::vector<const Node*> computing =
      filtered(nodes, [](const Node* node) { return !is_quantization(*node); });
  return computing.empty() ? nodes : computing;
}

Symbol symbol_of(const Graph& graph, std::span<const NodeId> nodes, Link link) {
  if (nodes.empty()) return {};
  Symbol symbol{.link = link, .graph = &graph};
  list_nodes(symbol, graph, nodes);

  const Node* first = nullptr;
  for (const Node* node : nodes_with_a_say(symbol.nodes)) {
    const TensorType* type = node->type ? &*node->type : nullptr;
    if (first == nullptr) {
      first = node;
      symbol.op = node->op;
      if (!node->original_op.empty()) symbol.original_op = node->original_op;
      symbol.source = node->source();
      symbol.type = type;
    }
    if (symbol.op != node->op) symbol.op.reset();
    if (symbol.original_op != node->original_op) symbol.original_op.reset();
    if (!same_line(symbol.source, node->source())) symbol.source = nullptr;
    if (!same_type(symbol.type, type)) symbol.type = nullptr;
  }
  symbol.module = shared_module(symbol.nodes);
  if (symbol.module) {
    const auto found = graph.module_classes.find(*symbol.module);
    if (found != graph.module_classes.end()) symbol.module_class = found->second;
  }
  return symbol;
}

std::optional<std::string> shared_module(const std::vector<const Node*>& nodes) {
  std::optional<std::string> module;
  for (const Node* node : nodes_with_a_say(nodes)) {
    if (!module) module = node->module;
    while (node->module && !is_within(*node->module, *module)) module->resize(parent_module(*module).size());
  }
  return module;
}

Symbol fused_symbol_of(const Graph& graph, std::span<const NodeId> nodes) {
  Symbol symbol = symbol_of(graph, nodes.first(std::min<std::size_t>(nodes.size(), 1)), Link::kInferred);
  list_nodes(symbol, graph, nodes);
  return symbol;
}

const Frame* shared_caller(const Symbol& symbol) {
  if (symbol.nodes.empty() || !symbol.nodes.front()->stack) return nullptr;
  const std::vector<Frame>& frames = symbol.nodes.front()->stack->frames;
  const Frame* shared = nullptr;
  for (std::size_t depth = 0; depth < frames.size(); ++depth) {
    const auto passes = [&](const Node* node) {
      return node->stack && depth < node->stack->frames.size() &&
             same_line(&node->stack->frames[depth], &frames[depth]);
    };
    if (!std::ranges::all_of(symbol.nodes, passes)) break;
    if (!frames[depth].is_library) shared = &frames[depth];
  }
  return shared;
}

void keep_agreed(Symbol& symbol, const Symbol& other) {
  const auto same_node = [](const Node* a, const Node* b) {
    return a->name == b->name && a->op == b->op && a->module == b->module &&
           (a->source() == b->source() || same_line(a->source(), b->source()));
  };
  symbol.graph = nullptr;
  if (!std::ranges::equal(symbol.nodes, other.nodes, same_node)) symbol.nodes.clear();
  symbol.shapes_known &= std::ranges::equal(symbol.nodes, other.nodes, {}, &Node::type, &Node::type);
  if (symbol.handles != other.handles) symbol.handles.clear();
  if (symbol.op != other.op) symbol.op.reset();
  if (symbol.original_op != other.original_op) symbol.original_op.reset();
  if (symbol.module != other.module) symbol.module.reset();
  if (symbol.module_class != other.module_class) symbol.module_class.reset();
  if (!same_line(symbol.source, other.source)) symbol.source = nullptr;
  if (!same_type(symbol.type, other.type)) symbol.type = nullptr;
  const bool says_something = !symbol.nodes.empty() || symbol.op || symbol.module || symbol.source != nullptr;
  if (!says_something || other.link == Link::kNone) {
    symbol.link = Link::kNone;
  } else if (symbol.link == Link::kExact) {
    symbol.link = other.link;
  }
}

}  // namespace etinspect
