#pragma once

#include <map>
#include <string>
#include <vector>

#include "link/nest/calls.h"
#include "model/program.h"

namespace etinspect {

/// The result of comparing a run with one method of the .pte.
struct ProgramReading {
  /// Why the run cannot be of the method; empty if it can.
  std::string misfit;
  /// What the blob says of each event, for the delegate calls whose blob can be read.
  std::map<InstructionId, std::vector<BlobKernel>> blob_kernels;
  /// The delegate calls whose kernels differ from their blob in ways that no known rule of the backend
  /// explains.
  std::vector<InstructionId> doubtful;
};

ProgramReading read_with_program(const Calls& calls, const ProgramMethod& method);

/// The first tensor that a kernel returns, or null.
const TensorSlot* result_of(const Plan& plan, const Instruction& kernel);

}  // namespace etinspect
