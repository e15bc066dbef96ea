#pragma once

#include <string>

#include "link/nest/calls.h"
#include "model/record.h"

namespace etinspect {

/// The known backend whose events a call logged, if `instruction` names another known one.
const Backend* other_backend(const Calls& calls, const Call& call, const Instruction& instruction);

/// The checks that need only the maps: call kinds and backends agree, and a complete run passed every
/// instruction. Returns why `method` cannot have run, or nothing.
std::string misfit_of_calls(const Calls& calls, const Method& method);

}  // namespace etinspect
