#include "link/shared_handle.h"

#include <algorithm>
#include <limits>
#include <set>

namespace etinspect {
namespace {

class Search {
 public:
  Search(const Graph& graph, std::span<const NodeId> nodes, std::span<const Listing> listings,
         const std::vector<std::vector<InstructionId>>& options)
      : graph_(graph),
        nodes_(nodes),
        listings_(listings),
        options_(options),
        chosen_(nodes.size()),
        earliest_use_(nodes.size()) {
    for (const Listing& listing : listings) room_.push_back(listing.entries);
  }

  /// The pairs of node and instruction in all the ways; empty if the search gave up.
  std::set<std::pair<NodeId, InstructionId>> run() {
    place(0);
    if (steps_left_ == 0) used_.clear();
    return std::move(used_);
  }

 private:
  /// Nodes are in graph order, so a node's producers are placed before it is.
  void place(std::size_t position) {
    if (steps_left_ == 0 || --steps_left_ == 0) return;
    if (position == nodes_.size()) return keep_if_full();
    const NodeId node = nodes_[position];
    std::int64_t earliest = std::numeric_limits<std::int64_t>::min();
    for (const ValueId input : graph_.nodes[node].inputs) {
      const auto producer = std::ranges::find(nodes_, graph_.values[input].producer);
      if (producer != nodes_.end()) earliest = std::max(earliest, earliest_use_[producer - nodes_.begin()]);
    }
    for (std::size_t i = 0; i < listings_.size(); ++i) {
      const Listing& listing = listings_[i];
      const std::size_t entries = listing.is_kernel ? 1 : entries_of(graph_, node);
      if (listing.instruction < earliest || room_[i] < entries ||
          !std::ranges::binary_search(options_[node], listing.instruction))
        continue;
      chosen_[position] = listing.instruction;
      earliest_use_[position] = std::int64_t{listing.instruction} + (listing.is_kernel ? 1 : 0);
      room_[i] -= entries;
      place(position + 1);
      room_[i] += entries;
    }
    if (!may_vanish(graph_.nodes[node]) && !options_[node].empty()) return;
    chosen_[position].reset();
    earliest_use_[position] = earliest;
    place(position + 1);
  }

  void keep_if_full() {
    if (std::ranges::count(room_, 0) != std::ssize(room_)) return;
    for (std::size_t i = 0; i < nodes_.size(); ++i) {
      if (chosen_[i]) used_.emplace(nodes_[i], *chosen_[i]);
    }
  }

  const Graph& graph_;
  std::span<const NodeId> nodes_;
  std::span<const Listing> listings_;
  const std::vector<std::vector<InstructionId>>& options_;
  std::vector<std::size_t> room_;
  std::vector<std::optional<InstructionId>> chosen_;
  /// The first instruction that can read each node's result.
  std::vector<std::int64_t> earliest_use_;
  std::set<std::pair<NodeId, InstructionId>> used_;
  std::size_t steps_left_ = 5000;
};

}  // namespace

std::size_t entries_of(const Graph& graph, NodeId node) {
  const std::vector<ValueId>& outputs = graph.nodes[node].outputs;
  // Before release 1.0, when nodes got origins, a `getitem` had a handle of its own.
  if (outputs.size() < 2 || graph.nodes[node].origin.empty()) return 1;
  return 1 + std::ranges::count_if(
                 outputs, [&](ValueId output) { return graph.values[output].name.starts_with("getitem"); });
}

bool keep_feasible(const Graph& graph, std::span<const NodeId> nodes, std::span<const Listing> listings,
                   std::vector<std::vector<InstructionId>>& options) {
  constexpr std::size_t kMostNodes = 32;
  if (nodes.size() > kMostNodes ||
      std::ranges::none_of(nodes, [&](NodeId node) { return options[node].size() > 1; }))
    return false;
  const auto used = Search(graph, nodes, listings, options).run();
  if (used.empty()) return false;
  std::size_t removed = 0;
  for (const NodeId node : nodes)
    removed += std::erase_if(options[node], [&](InstructionId option) {
      return !used.contains({node, option});
    });
  return removed > 0;
}

}  // namespace etinspect
