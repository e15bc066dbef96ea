#pragma once

#include "compile/compile_spans.h"
#include "report/report.h"

namespace etinspect {

/// One row per span, or per name if `by_name`.
Report compile_report(const CompileProfile& profile, bool by_name, const ReportOptions& options);
ReportSchema compile_schema();
ReportSchema compile_by_name_schema();

}  // namespace etinspect
