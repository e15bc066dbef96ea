#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/outcome.h"
#include "base/units.h"
#include "gate/statistics/verdict.h"
#include "program/described_program.h"
#include "program/layers.h"

namespace etinspect {

/// One figure of two programs. It is null on a side that lacks its method, or where it is unknown.
struct ProgramChange {
  /// Such as "file_bytes" or "macs"; for a count of calls, the operator or the backend.
  std::string measure;
  /// Null for the sizes of the files.
  std::optional<std::string> method;
  Unit unit = Unit::kCount;
  /// Only `base` and `changed` are set.
  Comparison figures;
  /// Why a rise in it is no regression; empty if it is gated.
  std::string exemption;
  /// Whether the base may have more of this inside a delegate that cannot be read. A rise is then undecided.
  bool is_base_incomplete = false;
  /// For the heap: the backends of either side whose own memory it leaves out.
  std::vector<std::string> uncounted_backends;

  /// Fails if the figure grew by more than `threshold`. A figure that only one program has is undecided.
  [[nodiscard]] Outcome outcome(double threshold) const;
};

/// A layer that only one program has, or whose weight, backend or MACs differ.
struct ChangedLayer {
  std::string method;
  std::optional<Layer> base;
  std::optional<Layer> changed;
  /// The position of `latest()` among its method's layers, from 0.
  std::size_t position = 0;

  /// The layer in the new program, or in the base if it was removed.
  [[nodiscard]] const Layer& latest() const { return changed ? *changed : *base; }
  [[nodiscard]] bool has_left_delegate() const {
    return base && changed && base->backend && !changed->backend;
  }
};

/// A change in where work runs. No total shows what it costs, so a gate does not pass it.
struct PlacementChange {
  std::string method;
  Outcome outcome = Outcome::kUndecided;
  std::string description;
};

struct ProgramDiff {
  std::vector<ProgramChange> totals;
  /// Largest rise first.
  std::vector<ProgramChange> calls;
  /// By method, in the order in which they run. Removed ones come last.
  std::vector<ChangedLayer> layers;
  std::vector<PlacementChange> placements;
  /// Whether either program has MACs in a loop. Those are compared for one iteration.
  bool has_macs_in_loop = false;

  [[nodiscard]] Outcome outcome(double threshold) const;
};

ProgramDiff diff_programs(const DescribedProgram& base, const DescribedProgram& changed);

}  // namespace etinspect
