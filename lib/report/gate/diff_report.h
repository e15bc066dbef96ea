#pragma once

#include "gate/diff/diff.h"
#include "report/report.h"

namespace etinspect {

/// The totals, then one row per symbol or key.
Report diff_report(const Diff& diff, const DiffOptions& asked, const ReportOptions& options);
ReportSchema diff_schema();

}  // namespace etinspect
