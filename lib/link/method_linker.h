#pragma once

#include <string>
#include <vector>

#include "link/nest.h"

namespace etinspect {

/// One layout, read as a run of one method.
struct MethodLink {
  /// Why the method cannot have run; empty if it fits.
  std::string misfit;
  /// One per column.
  std::vector<Row> rows;
  /// Instructions whose kernels contradict the record though the rest fits. They stay unlinked.
  std::vector<InstructionId> contradicted;
  /// Backend events of an operator that their partition lacks.
  std::size_t foreign_kernels = 0;
};

MethodLink link_method(const Calls& calls, const Method& method, const NestOptions& options);

}  // namespace etinspect
