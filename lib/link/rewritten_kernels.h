#pragma once

#include "link/control_flow.h"
#include "link/placement.h"

namespace etinspect {

/// A pass that fuses an operator, or makes it in-place, can drop its handle. Such a kernel gets a node if it
/// is the only one of its operator that is in no map, and so is the node.
NodesByInstruction infer_rewritten_kernels(const Method& method, const Calls& calls,
                                           const Placement& placement);

}  // namespace etinspect
