#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/graph.h"

namespace etinspect {

/// How something was tied to graph nodes: not at all, by order and shape, or by the ETRecord's debug handles.
enum class Link { kNone, kInferred, kExact };
std::string_view name_of(Link link);

/// Where in the model an event, an instruction, a tensor or a weight belongs. Its pointers point into the
/// ETRecord or the .pte. With only a .pte there are no nodes, but `op`, `type` and `backend` may still be
/// known.
struct Location {
  Link link = Link::kNone;
  std::vector<DebugHandle> handles;
  /// Null unless exactly one method is known to have run.
  const Graph* graph = nullptr;
  std::vector<const Node*> nodes;
  /// False when several methods fit and their shapes differ.
  bool shapes_known = true;
  /// The backend that runs it. Null for a kernel of the runtime's own.
  std::optional<std::string> backend;

  // Each of these is set only if all the nodes agree on it.
  std::optional<std::string> op;
  std::optional<std::string> original_op;
  /// The deepest module that holds all the nodes.
  std::optional<std::string> module;
  std::optional<std::string> module_class;
  const Frame* source = nullptr;
  const TensorType* type = nullptr;
  /// Owns `type` when that was derived from the .pte, and so is stored in neither file.
  std::shared_ptr<const TensorType> made_type;

  [[nodiscard]] bool is_linked() const { return link != Link::kNone; }

  /// The line to show to people: `source`, unless the stack trace has a more telling one.
  [[nodiscard]] const Frame* shown_source() const;

  /// True if some node is inside a branch or loop for which the export recorded no modules. The node may then
  /// be in any module under `module`.
  [[nodiscard]] bool has_outer_module() const { return std::ranges::any_of(nodes, &Node::module_is_outer); }
};

}  // namespace etinspect
