#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "model/module_path.h"
#include "model/recording.h"
#include "program/memory.h"
#include "report/report.h"

namespace etinspect {

enum class MemoryBy { kAllocator, kTensor, kModule };
inline constexpr std::array<std::string_view, 3> kMemoryByNames = {"allocator", "tensor", "module"};

struct MemoryRequest {
  /// What a row is. The default is the allocator if there is a dump or no program, else the tensor.
  std::optional<MemoryBy> by;
  ModuleDetail modules;
  /// What the recorder measured for this program, if anything.
  MeasuredMemory measured;
};

Report memory_report(const MemoryUse& use, const MemoryRequest& request, const ReportOptions& options);
std::vector<ReportSchema> memory_schemas();

}  // namespace etinspect
