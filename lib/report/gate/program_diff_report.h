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

struct ChangedLayerItem {
  const ChangedLayer* of = nullptr;

  static void declare(Fields<ChangedLayerItem>& fields);
};

/// A line for each total that changed, and for a few of the layers. Those of `first_module` come first.
std::vector<Line> program_change_lines(const ProgramDiff& diff,
                                       const std::optional<std::string>& first_module = {});

/// The totals, then one row per operator or backend of a method. `threshold` is null without a gate.
Report program_diff_report(const ProgramDiff& diff, std::optional<double> threshold);
ReportSchema program_diff_schema();

}  // namespace etinspect
