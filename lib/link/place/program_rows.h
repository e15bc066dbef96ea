#pragma once

#include <map>
#include <string>
#include <vector>

#include "link/nest/calls.h"
#include "link/row.h"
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

/// Gives `rows` their instructions and blob nodes, and those that no node explains an operator and a type.
void add_program_facts(std::vector<Row>& rows, const Calls& calls, const Plan& plan,
                       const ProgramReading& reading);

/// The first tensor that a kernel returns, or null.
const TensorSlot* result_of(const Plan& plan, const Instruction& kernel);

}  // namespace etinspect
