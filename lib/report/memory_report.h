#pragma once

#include <vector>

#include "profile/memory.h"
#include "report/report.h"

namespace etinspect {

/// One row per allocator.
Report memory_report(const Profile& profile, const std::vector<AllocatorUse>& uses);
ReportSchema memory_schema();

}  // namespace etinspect
