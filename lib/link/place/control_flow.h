#pragma once

#include <map>
#include <optional>
#include <vector>

#include "link/nest/calls.h"
#include "model/record.h"

namespace etinspect {

using NodesByInstruction = std::map<InstructionId, std::vector<NodeId>>;

/// Infers the nodes of the instructions inside `cond`, `map` and `scan`, which the ETRecord's maps leave out.
/// Null if the run's jumps do not match the graph's branches and loops.
std::optional<NodesByInstruction> infer_control_flow(const Method& method, const Calls& calls);
/// The same from the .pte, which has every branch.
std::optional<NodesByInstruction> infer_control_flow(const Method& method, const Plan& program);

}  // namespace etinspect
