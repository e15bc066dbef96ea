#pragma once

#include "report/time/overview.h"

namespace etinspect {

/// One row per event of each block.
Report events_report(const Overview& overview);
ReportSchema events_schema();

}  // namespace etinspect
