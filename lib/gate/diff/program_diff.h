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
  /// The base may have had more of it inside a delegate that cannot be read, so a rise proves nothing.
  bool is_base_incomplete = false;
  /// For the heap: the backends of either side whose own memory it leaves out.
  std::vector<std::string> uncounted_backends;

  /// Passed unless it grew by more than `threshold`. What only one side has is undecided.
  [[nodiscard]] Outcome outcome(double threshold) const;
};

/// A layer that only one program has, or whose weight, backend or MACs differ.
struct ChangedLayer {
  std::string method;
  std::optional<Layer> base;
  std::optional<Layer> changed;
  /// Among its method's layers in `latest`'s program, from 0.
  std::size_t position = 0;

  /// The new program's, if it has the layer.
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
  /// On either side. They are compared for one iteration.
  bool has_macs_in_loop = false;

  [[nodiscard]] Outcome outcome(double threshold) const;
};

ProgramDiff diff_programs(const DescribedProgram& base, const DescribedProgram& changed);

}  // namespace etinspect
