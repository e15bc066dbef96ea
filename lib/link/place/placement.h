#pragma once

#include <map>
#include <vector>

#include "link/nest/calls.h"
#include "model/record.h"

namespace etinspect {

/// Which nodes ran at which instruction. The ETRecord maps an instruction only to debug handles, and all the
/// pieces of a decomposed operator share one. Kernel names, shapes and data flow narrow that down;
/// docs/linking.md has an example.
struct Placement {
  /// For each node, the instructions at which it may have run, ascending.
  std::vector<std::vector<InstructionId>> instructions_of;
  /// The inverse. A delegate's nodes are in the order in which its backend got them.
  std::map<InstructionId, std::vector<NodeId>> nodes_of;
  NodesByHandle nodes_with_handle;
};

/// `calls` is what a run showed, and `program` the method's plan in the .pte. Either may be null.
Placement place_nodes(const Method& method, const Calls* calls, const Plan* program = nullptr);

}  // namespace etinspect
