#pragma once

#include "numerics/value_comparison.h"
#include "report/report.h"

namespace etinspect {

/// One row per matched pair of values.
Report compare_report(const ValueComparison& comparison);
ReportSchema compare_schema();

}  // namespace etinspect
