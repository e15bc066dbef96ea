#pragma once

#include "load/pte/program_data.h"

namespace etinspect {

/// Converts one method of a .pte (ExecuTorch's ExecutionPlan) into a `ProgramMethod`. `saved` must have
/// passed the FlatBuffers verifier, which checks only offsets. This function checks the rest: every index,
/// and that every tensor lies inside its planned buffer. Whatever it copies is spent from `allowance`.
ProgramMethod read_method(const wire::pte::Method& saved, ProgramData& data, CopyAllowance& allowance);

}  // namespace etinspect
