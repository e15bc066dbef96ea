#pragma once

#include "gate/budget/budget_check.h"
#include "report/report.h"

namespace etinspect {

/// One row per rule, and per method and phase that it holds for.
Report check_report(const BudgetCheck& check, const ReportOptions& options);
ReportSchema check_schema();

}  // namespace etinspect
