#pragma once

#include <vector>

#include "report/time/overview.h"
#include "time/loads.h"

namespace etinspect {

/// One row per occurrence of an event in a load.
Report load_report(const Overview& overview, const std::vector<Load>& loads, const ReportOptions& options);
ReportSchema load_schema();

}  // namespace etinspect
