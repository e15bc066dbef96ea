#pragma once

#include <span>
#include <vector>

#include "link/place/placement.h"
#include "link/row.h"

namespace etinspect {

/// The second step of linking: the nodes under `handles` that can have run at `instruction`.
std::vector<NodeId> join_nodes(const Placement& placement, const std::vector<DebugHandle>& handles,
                               InstructionId instruction);

/// Quantize and dequantize nodes copy a neighbour's metadata, so they have no say beside others.
std::vector<const Node*> nodes_with_a_say(const std::vector<const Node*>& nodes);

/// The symbol of `nodes`, with what those agree on.
Location location_of(const Graph& graph, std::span<const NodeId> nodes, Link link);

/// The deepest module that holds all of those.
std::optional<std::string> shared_module(const std::vector<const Node*>& nodes);

/// The symbol of a kernel whose first node absorbed the others.
Location fused_location_of(const Graph& graph, std::span<const NodeId> nodes);

/// The innermost of the user's frames that the traces of all the symbol's nodes pass through, or null.
const Frame* shared_caller(const Location& location);

/// Keeps in `symbol` only what another candidate method also says.
void keep_agreed(Location& location, const Location& other);

}  // namespace etinspect
