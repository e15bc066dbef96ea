#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backends/backend.h"
#include "link/location.h"
#include "model/record.h"
#include "model/timings.h"

namespace etinspect {

enum class Kind { kMethod, kOperator, kKernel, kDelegate, kBackend, kControl, kOther };
std::string_view name_of(Kind kind);

/// One event of a block of runs, with its place in the tree of events and in the model.
struct Row {
  const Event* event = nullptr;
  const Column* column = nullptr;
  Kind kind = Kind::kOther;
  /// Positions among the block's rows.
  std::optional<std::size_t> parent;
  std::vector<std::size_t> children;
  /// Null outside a delegate, and for a backend that lib/backends does not know.
  const Backend* rules = nullptr;
  Reading reading;
  Location location;
  /// The same as `location.backend`.
  std::optional<std::string> backend;
  /// Set only with a .pte of which one method fits: that method's plan, and the event's instruction.
  const Plan* plan = nullptr;
  const Instruction* planned = nullptr;
  /// For a backend's kernel, the positions of its nodes in the blob of `planned->delegate`; the main one is
  /// first. If an activation was fused into a blob node but still ran as its own kernel, its row has that
  /// node.
  std::vector<std::uint32_t> blob_nodes;

  /// True if its time is a part of its parent's that no sibling also counts. Only such rows add up to the
  /// run's time.
  bool summed = true;
  /// Sums over the block's runs. Doubles hold tick counts exactly up to 104 days of nanoseconds.
  double total_ticks = 0;
  double self_ticks = 0;
  double total_calls = 0;

  /// Replaces `location`, and keeps the backend that was found when the events were nested.
  void locate(Location found);

  [[nodiscard]] const std::string& label() const {
    return reading.label.empty() ? event->name : reading.label;
  }
  /// The nodes' operator, or else the one that the backend named.
  [[nodiscard]] std::optional<std::string> op() const;
  /// True if the backend fused it into the next event, which logs the time of both.
  [[nodiscard]] bool is_fused_away() const {
    return reading.remark == Remark::kFusedIntoNext && total_ticks == 0;
  }
  /// True for a layer timed in GPU time or NPU cycles, whose time no other event counts.
  [[nodiscard]] bool is_own_layer() const {
    return reading.own_unit && !reading.overlaps && children.empty() &&
           reading.remark != Remark::kProfilingOverhead;
  }
  /// True for a delegate call inside which the backend logged no events.
  [[nodiscard]] bool is_opaque() const { return kind == Kind::kDelegate && children.empty(); }
};

}  // namespace etinspect
