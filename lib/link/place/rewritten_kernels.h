#pragma once

#include "link/place/control_flow.h"
#include "link/place/placement.h"

namespace etinspect {

/// Infers the nodes of the kernels that the ETRecord's maps leave out. A pass that fuses an operator, or
/// makes it in-place, can drop its debug handle. If an operator has as many such kernels as unplaced nodes,
/// each kernel gets the nodes that the data flow allows. `calls` or `program` may be null.
NodesByInstruction infer_rewritten_kernels(const Method& method, const Placement& placement,
                                           const Calls* calls, const Plan* program);

}  // namespace etinspect
