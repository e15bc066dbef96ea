#pragma once

#include <optional>
#include <vector>

#include "gate/diff/program_diff.h"
#include "report/report.h"

namespace etinspect {

struct ProgramTotalItem {
  const ProgramChange* of = nullptr;
  Unit unit = of->unit;

  [[nodiscard]] const Comparison& times() const { return of->figures; }

  static void declare(Fields<ProgramTotalItem>& fields);
};

/// A line for each total that changed.
std::vector<Line> program_change_lines(const ProgramDiff& diff);

/// The totals, then one row per operator or backend of a method. `threshold` is null without a gate.
Report program_diff_report(const ProgramDiff& diff, std::optional<double> threshold);
ReportSchema program_diff_schema();

}  // namespace etinspect
