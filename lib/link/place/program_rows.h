#pragma once

#include <map>
#include <string>
#include <vector>

#include "link/nest/calls.h"
#include "model/program.h"

namespace etinspect {

/// What a program's method makes of a layout.
struct ProgramReading {
  /// Why it cannot have run; empty if it fits.
  std::string misfit;
  /// For the delegate calls whose blob can be read.
  std::map<InstructionId, std::vector<BlobKernel>> blob_kernels;
  /// Those whose kernels differ from their blob in more than the known ways.
  std::vector<InstructionId> doubtful;
};

ProgramReading read_with_program(const Calls& calls, const ProgramMethod& method);

/// The first tensor that a kernel returns, or null.
const TensorSlot* result_of(const Plan& plan, const Instruction& kernel);

}  // namespace etinspect
