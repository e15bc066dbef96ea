#pragma once

#include "link/place/control_flow.h"
#include "link/place/placement.h"

namespace etinspect {

/// A pass that fuses an operator, or makes it in-place, can drop its debug handle, so that no map has its
/// kernel. If an operator has as many such kernels as unplaced nodes, each kernel gets the nodes that the
/// data flow allows. `calls` or `program` may be null.
NodesByInstruction infer_rewritten_kernels(const Method& method, const Placement& placement,
                                           const Calls* calls, const Plan* program);

}  // namespace etinspect
