#pragma once

#include <vector>

#include "advice/finding.h"
#include "program/described_program.h"
#include "report/time/overview.h"
#include "table/selection.h"

namespace etinspect {

inline constexpr double kLeastAdvisedShare = 0.05;

/// Findings, and what they are about: the runs of a dump, or else a program.
struct Advice {
  const Overview* overview = nullptr;
  const DescribedProgram* program = nullptr;
  double least_share = kLeastAdvisedShare;
  std::vector<Finding> findings;
};

Advice advice_on(const Overview& overview, double least_share);
/// `recording` is the recording.json beside the program, or null.
Advice advice_on(const DescribedProgram& program, std::vector<const ProgramMethod*> methods,
                 const Recording* recording, double least_share);

/// Findings are paragraphs, not a table's rows, so it applies `selection` to them itself.
Report advice_report(const Advice& advice, const Selection& selection);
ReportSchema advice_schema();

/// Ends the report's table with the top finding, if that is large.
void add_leading_finding(Report& report, const Overview& overview);

}  // namespace etinspect
