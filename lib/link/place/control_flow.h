#pragma once

#include <map>
#include <optional>
#include <vector>

#include "link/nest/calls.h"
#include "model/record.h"

namespace etinspect {

using NodesByInstruction = std::map<InstructionId, std::vector<NodeId>>;

/// The nodes of the instructions inside `cond`, `map` and `scan`, none of which is in the record's maps.
/// Null if what ran does not have the graph's structure.
std::optional<NodesByInstruction> infer_control_flow(const Method& method, const Calls& calls);
/// The same from the .pte, which has every branch.
std::optional<NodesByInstruction> infer_control_flow(const Method& method, const Plan& program);

}  // namespace etinspect
