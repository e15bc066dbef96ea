#pragma once

#include "analyze/memory.h"
#include "report/report.h"

namespace etinspect {

/// One row per allocator.
Report memory_report(const Recording& recording, const std::vector<AllocatorUse>& uses);

}  // namespace etinspect
