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

/// Tries every assignment of `nodes`, which share one handle, to the instructions in `listings`. Each node
/// keeps in `options` only the instructions that it has in some valid assignment. Does nothing if no
/// assignment is valid, or there are too many to try. Returns whether it removed any option.
bool keep_feasible(const Graph& graph, std::span<const NodeId> nodes, std::span<const Listing> listings,
                   std::vector<std::vector<InstructionId>>& options);

}  // namespace etinspect
