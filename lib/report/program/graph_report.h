#pragma once

#include <vector>

#include "link/place/delegation.h"
#include "report/report.h"

namespace etinspect {

/// One row per node of `methods`.
Report graph_report(const std::vector<Delegation>& methods, const Diagnostics& diagnostics);
ReportSchema graph_schema();

}  // namespace etinspect
