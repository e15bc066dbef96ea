#pragma once

#include <string>
#include <vector>

#include "link/nest/nest.h"
#include "link/place/method_symbols.h"

namespace etinspect {

/// The result of reading a layout's events as a run of one method.
struct MethodLink {
  /// Why the method cannot have run; empty if it fits.
  std::string misfit;
  /// One row for each column of the layout.
  std::vector<Row> rows;
  /// Instructions whose kernels contradict the ETRecord though the rest fits. They stay unlinked.
  std::vector<InstructionId> contradicted;
  /// How many backend events are of an operator that their partition lacks.
  std::size_t foreign_kernels = 0;
  /// Delegate calls whose kernels differ from the program's blob, though its matrix kernels agree.
  std::vector<InstructionId> unaligned;
};

MethodLink link_method(const Calls& calls, const Candidate& method, const NestOptions& options);

}  // namespace etinspect
