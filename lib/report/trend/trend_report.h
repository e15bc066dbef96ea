#pragma once

#include <optional>

#include "gate/trend/part_trends.h"
#include "report/report.h"

namespace etinspect {

/// One row for each point's method and phase, or with `parts` for each layer, module or operator.
Report trend_report(const Trend& trend, const TrendOptions& asked, const std::optional<PartOptions>& parts,
                    const ReportOptions& options);
ReportSchema trend_schema();
ReportSchema trend_parts_schema();

}  // namespace etinspect
