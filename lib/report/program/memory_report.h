#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "program/memory.h"
#include "report/report.h"

namespace etinspect {

enum class MemoryBy { kAllocator, kTensor };
inline constexpr std::array<std::string_view, 2> kMemoryByNames = {"allocator", "tensor"};

/// One row per key of `by`. Without one, that is the allocator if there is a dump or no program.
Report memory_report(const MemoryUse& use, std::optional<MemoryBy> by, const ReportOptions& options);
std::vector<ReportSchema> memory_schemas();

}  // namespace etinspect
