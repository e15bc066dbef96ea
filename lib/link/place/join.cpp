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

void list_nodes(Location& location, const Graph& graph, std::span<const NodeId> nodes) {
  location.nodes.clear();
  location.handles.clear();
  for (const NodeId id : nodes) {
    location.nodes.push_back(&graph.nodes[id]);
    if (const auto handle = graph.nodes[id].handle) location.handles.push_back(*handle);
  }
  location.handles = distinct(std::move(location.handles));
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

Location location_of(const Graph& graph, std::span<const NodeId> nodes, Link link) {
  if (nodes.empty()) return {};
  Location location{.link = link, .graph = &graph};
  list_nodes(location, graph, nodes);

  const Node* first = nullptr;
  for (const Node* node : nodes_with_a_say(location.nodes)) {
    const TensorType* type = node->type ? &*node->type : nullptr;
    if (first == nullptr) {
      first = node;
      location.op = node->op;
      if (!node->original_op.empty()) location.original_op = node->original_op;
      location.source = node->source();
      location.type = type;
    }
    if (location.op != node->op) location.op.reset();
    if (location.original_op != node->original_op) location.original_op.reset();
    if (!same_line(location.source, node->source())) location.source = nullptr;
    if (!same_type(location.type, type)) location.type = nullptr;
  }
  location.module = shared_module(location.nodes);
  if (location.module) {
    const auto found = graph.module_classes.find(*location.module);
    if (found != graph.module_classes.end()) location.module_class = found->second;
  }
  return location;
}

std::optional<std::string> shared_module(const std::vector<const Node*>& nodes) {
  std::optional<std::string> module;
  for (const Node* node : nodes_with_a_say(nodes)) {
    if (!module) module = node->module;
    while (node->module && !is_within(*node->module, *module)) module->resize(parent_module(*module).size());
  }
  return module;
}

Location fused_location_of(const Graph& graph, std::span<const NodeId> nodes) {
  Location location =
      location_of(graph, nodes.first(std::min<std::size_t>(nodes.size(), 1)), Link::kInferred);
  list_nodes(location, graph, nodes);
  return location;
}

const Frame* shared_caller(const Location& location) {
  if (location.nodes.empty() || !location.nodes.front()->stack) return nullptr;
  const std::vector<Frame>& frames = location.nodes.front()->stack->frames;
  const Frame* shared = nullptr;
  for (std::size_t depth = 0; depth < frames.size(); ++depth) {
    const auto passes = [&](const Node* node) {
      return node->stack && depth < node->stack->frames.size() &&
             same_line(&node->stack->frames[depth], &frames[depth]);
    };
    if (!std::ranges::all_of(location.nodes, passes)) break;
    if (!frames[depth].is_library) shared = &frames[depth];
  }
  return shared;
}

void keep_agreed(Location& location, const Location& other) {
  const auto same_node = [](const Node* a, const Node* b) {
    return a->name == b->name && a->op == b->op && a->module == b->module &&
           (a->source() == b->source() || same_line(a->source(), b->source()));
  };
  location.graph = nullptr;
  if (!std::ranges::equal(location.nodes, other.nodes, same_node)) location.nodes.clear();
  location.shapes_known &= std::ranges::equal(location.nodes, other.nodes, {}, &Node::type, &Node::type);
  if (location.handles != other.handles) location.handles.clear();
  if (location.backend != other.backend) location.backend.reset();
  if (location.op != other.op) location.op.reset();
  if (location.original_op != other.original_op) location.original_op.reset();
  if (location.module != other.module) location.module.reset();
  if (location.module_class != other.module_class) location.module_class.reset();
  if (!same_line(location.source, other.source)) location.source = nullptr;
  if (!same_type(location.type, other.type)) location.type = nullptr;
  const bool says_something =
      !location.nodes.empty() || location.op || location.module || location.source != nullptr;
  if (!says_something || other.link == Link::kNone) {
    location.link = Link::kNone;
  } else if (location.link == Link::kExact) {
    location.link = other.link;
  }
}

}  // namespace etinspect
