#pragma once

#include <span>
#include <vector>

#include "link/place/placement.h"
#include "link/row.h"

namespace etinspect {

/// The second step of linking: the nodes under `handles` that can have run at `instruction`.
std::vector<NodeId> join_nodes(const Placement& placement, const std::vector<DebugHandle>& handles,
                               InstructionId instruction);

/// The nodes that decide a location: `nodes` without the quantize and dequantize nodes, unless there are no
/// others. Those two kinds copy a neighbour's module and line, which would be misleading.
std::vector<const Node*> nodes_with_a_say(const std::vector<const Node*>& nodes);

/// The location of `nodes`, with the operator, line and type on which they all agree.
Location location_of(const Graph& graph, std::span<const NodeId> nodes, Link link);

/// The deepest module that holds all of `nodes`.
std::optional<std::string> shared_module(const std::vector<const Node*>& nodes);

/// The location of a kernel that ran the first of `nodes`, with the others fused into it.
Location fused_location_of(const Graph& graph, std::span<const NodeId> nodes);

/// The innermost frame of the user's code that is in the stack trace of every one of the location's nodes, or
/// null.
const Frame* shared_caller(const Location& location);

/// For a run that fits several methods: keeps in `location` only what `other`, from another method, also
/// says.
void keep_agreed(Location& location, const Location& other);

}  // namespace etinspect
