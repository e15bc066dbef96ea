#pragma once

#include <vector>

#include "profile/loads.h"
#include "report/overview.h"

namespace etinspect {

/// One row per occurrence of an event in a load.
Report load_report(const Overview& overview, const std::vector<Load>& loads, const ReportOptions& options);
ReportSchema load_schema();

}  // namespace etinspect
