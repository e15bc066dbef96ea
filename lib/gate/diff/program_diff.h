#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/outcome.h"
#include "base/units.h"
#include "gate/statistics/verdict.h"
#include "model/program.h"

namespace etinspect {

/// One figure of two programs. It is null on a side that lacks its method, or where it is unknown.
struct ProgramChange {
  /// "file_bytes", "external_bytes", "planned_bytes", "partitions", "kernel_calls" or "macs"; for a count of
  /// calls, the operator or the backend.
  std::string measure;
  /// Null for the file's size.
  std::optional<std::string> method;
  Unit unit = Unit::kCount;
  /// Without samples.
  Comparison figures;

  /// Passed unless it grew by more than `threshold`. What only one side has is undecided.
  [[nodiscard]] Outcome outcome(double threshold) const;
};

struct ProgramDiff {
  std::vector<ProgramChange> totals;
  /// Largest rise first.
  std::vector<ProgramChange> calls;
  /// On either side. They are compared for one iteration.
  bool has_macs_in_loop = false;

  [[nodiscard]] Outcome outcome(double threshold) const;
};

ProgramDiff diff_programs(const Program& base, const Program& changed);

}  // namespace etinspect
