#pragma once

#include <map>
#include <vector>

#include "link/steps.h"
#include "model/record.h"

namespace etinspect {

/// The nodes of the instructions inside `cond`, `map` and `scan`, none of which is in the record's maps.
std::map<InstructionId, std::vector<NodeId>> infer_control_flow(const Method& method, const Steps& steps);

}  // namespace etinspect
