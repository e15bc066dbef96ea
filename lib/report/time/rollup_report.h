#pragma once

#include "report/time/overview.h"
#include "time/rollup.h"

namespace etinspect {

/// The report for --by: one row per operator, module or other key, for each method and phase.
Report rollup_report(const Overview& overview, const RollUp& rollup, const ReportOptions& options);
ReportSchema rollup_schema();

}  // namespace etinspect
