#pragma once

#include <vector>

#include "advice/finding.h"
#include "report/time/overview.h"
#include "table/selection.h"

namespace etinspect {

inline constexpr double kLeastAdvisedShare = 0.05;

std::vector<Finding> findings_of(const Overview& overview, double least_share);

/// Findings are paragraphs, not a table's rows, so it applies `selection` to them itself.
Report advice_report(const Overview& overview, const std::vector<Finding>& findings, double least_share,
                     const Selection& selection);
ReportSchema advice_schema();

/// Ends the report's table with the top finding, if that is large.
void add_leading_finding(Report& report, const Overview& overview);

}  // namespace etinspect
