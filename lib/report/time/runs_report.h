#pragma once

#include "report/time/overview.h"

namespace etinspect {

/// One row per inference.
Report runs_report(const Overview& overview);
ReportSchema runs_schema();

}  // namespace etinspect
