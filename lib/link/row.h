#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backends/backend.h"
#include "model/record.h"
#include "model/timings.h"

namespace etinspect {

enum class Kind { kMethod, kOperator, kKernel, kDelegate, kBackend, kControl, kOther };
std::string_view name_of(Kind kind);

enum class Link { kNone, kInferred, kExact };
std::string_view name_of(Link link);

/// Where in the model an event's time belongs. It points into a record. Without nodes, a program can still
/// give `op` and `type`.
struct Symbol {
  Link link = Link::kNone;
  std::vector<DebugHandle> handles;
  /// Null unless one method is known to have run.
  const Graph* graph = nullptr;
  std::vector<const Node*> nodes;
  /// False when several methods fit and their shapes differ.
  bool shapes_known = true;

  // What the nodes agree on.
  std::optional<std::string> op;
  std::optional<std::string> original_op;
  std::optional<std::string> module;
  std::optional<std::string> module_class;
  const Frame* source = nullptr;
  const TensorType* type = nullptr;
  /// Keeps alive a `type` that is in neither file as it stands.
  std::shared_ptr<const TensorType> made_type;

  /// For people: `source`, unless the nodes' traces have a line that says more.
  [[nodiscard]] const Frame* shown_source() const;

  /// True if `module` only bounds where some of the nodes are.
  [[nodiscard]] bool has_outer_module() const { return std::ranges::any_of(nodes, &Node::module_is_outer); }
};

/// One event of a block.
struct Row {
  const Event* event = nullptr;
  const Column* column = nullptr;
  Kind kind = Kind::kOther;
  /// Positions among the block's rows.
  std::optional<std::size_t> parent;
  std::vector<std::size_t> children;
  std::optional<std::string> backend;
  /// Null for a backend that this program does not know.
  const Backend* rules = nullptr;
  Reading reading;
  Symbol symbol;
  /// With a program, and one method that fits: its plan, and the instruction that the event is part of.
  const Plan* plan = nullptr;
  const Instruction* planned = nullptr;
  /// For a backend's kernel, positions among the nodes of `planned->delegate`; the main one is first. An
  /// activation that was fused into a node, and still ran on its own, has that node.
  std::vector<std::uint32_t> blob_nodes;

  /// Whether its time is a part of its parent's that no sibling also counts.
  bool summed = true;
  /// Over the block's runs. Doubles hold tick counts exactly up to 104 days of nanoseconds.
  double total_ticks = 0;
  double self_ticks = 0;
  double total_calls = 0;

  [[nodiscard]] const std::string& label() const {
    return reading.label.empty() ? event->name : reading.label;
  }
  /// The nodes' operator, or else the one that the backend named.
  [[nodiscard]] std::optional<std::string> op() const;
  /// Its work and its time are all in the next event.
  [[nodiscard]] bool is_fused_away() const {
    return reading.remark == Remark::kFusedIntoNext && total_ticks == 0;
  }
  /// A layer that a backend timed on a clock of its own, and whose time no other event counts.
  [[nodiscard]] bool is_own_layer() const {
    return reading.own_unit && !reading.overlaps && children.empty() &&
           reading.remark != Remark::kProfilingOverhead;
  }
  /// A delegate call that logged nothing about its inside.
  [[nodiscard]] bool is_opaque() const { return kind == Kind::kDelegate && children.empty(); }
};

}  // namespace etinspect
