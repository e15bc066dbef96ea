#pragma once

#include <map>
#include <span>
#include <vector>

#include "model/event.h"
#include "model/graph.h"

namespace etinspect {

/// An instruction that lists a handle, and for how many nodes.
struct Listing {
  InstructionId instruction = 0;
  std::size_t entries = 0;
  bool is_kernel = false;
};

/// How many entries `node` takes in a partition's list: one, and one for each `getitem` that reads it.
std::size_t entries_of(const Graph& graph, NodeId node);

/// Tries every way to fill `listings` with `nodes`, which share their handle, and keeps in `options` only the
/// instructions that some way uses. Does nothing if there is no way, or too many. Returns whether it
/// removed any.
bool keep_feasible(const Graph& graph, std::span<const NodeId> nodes, std::span<const Listing> listings,
                   std::vector<std::vector<InstructionId>>& options);

}  // namespace etinspect
