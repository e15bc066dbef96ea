#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/outcome.h"
#include "base/units.h"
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
  std::optional<double> base;
  std::optional<double> changed;

  [[nodiscard]] double delta() const { return changed.value_or(0) - base.value_or(0); }
  /// As a fraction of the base.
  [[nodiscard]] std::optional<double> change() const;
  /// Passed unless it grew by more than `threshold`. What only one side has is undecided.
  [[nodiscard]] Outcome outcome(double threshold) const;
};

struct ProgramDiff {
  std::vector<ProgramChange> totals;
  /// Largest rise first.
  std::vector<ProgramChange> calls;

  [[nodiscard]] Outcome outcome(double threshold) const;
};

ProgramDiff diff_programs(const Program& base, const Program& changed);

}  // namespace etinspect
