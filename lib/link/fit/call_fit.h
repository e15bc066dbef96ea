#pragma once

#include <string>

#include "link/nest/calls.h"
#include "model/record.h"

namespace etinspect {

/// If `instruction` names a known backend but the call logged the events of a different one, returns the
/// backend that logged them; else null.
const Backend* other_backend(const Calls& calls, const Call& call, const Instruction& instruction);

/// Why the run cannot be of `method`, going by the ETRecord's instruction maps alone; empty if it can. The
/// kinds of call and the backends must agree, and a complete run must have passed every instruction.
std::string misfit_of_calls(const Calls& calls, const Method& method);

}  // namespace etinspect
