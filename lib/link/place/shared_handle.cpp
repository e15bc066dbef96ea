#include "link/place/shared_handle.h"

#include <algorithm>
#include <limits>
#include <set>

#include "ops/operators.h"

namespace etinspect {
namespace {

class Search {
 public:
  Search(const Graph& graph, std::span<const NodeId> nodes, std::span<const Listing> listings,
         const std::vector<std::vector<InstructionId>>& options)
      : graph_(graph), nodes_(nodes), listings_(listings), options_(options), users_(nodes.size()) {
    for (std::size_t user = 0; user < nodes.size(); ++user) {
      for (const ValueId input : graph.nodes[nodes[user]].inputs) {
        const auto producer = std::ranges::find(nodes, graph.values[input].producer);
        if (producer != nodes.end()) users_[producer - nodes.begin()].push_back(user);
      }
    }
  }

  /// Every pair of a node and an instruction that is in a valid assignment; empty if the search gave up.
  std::set<std::pair<NodeId, InstructionId>> run() {
    State start{.earliest = std::vector<std::int64_t>(nodes_.size(), kAnywhere)};
    for (const Listing& listing : listings_) start.room.push_back(listing.entries);
    can_finish(start);
    if (known_.size() >= kMostStates) used_.clear();
    return std::move(used_);
  }

 private:
  static constexpr std::int64_t kAnywhere = std::numeric_limits<std::int64_t>::min();
  static constexpr std::size_t kMostStates = 2000;

  /// Nodes are placed in graph order. Interchangeable ones lead to the same state, which is searched once.
  struct State {
    std::size_t placed = 0;
    /// Per listing, how many of its entries are still unfilled.
    std::vector<std::size_t> room;
    /// Per node still to place, the first instruction at which its inputs are ready.
    std::vector<std::int64_t> earliest;

    bool operator<(const State& other) const {
      return std::tie(placed, room, earliest) < std::tie(other.placed, other.room, other.earliest);
    }
  };

  bool can_finish(const State& state) {
    if (known_.size() >= kMostStates || !has_nodes_for_room(state)) return false;
    if (state.placed == nodes_.size()) return true;
    if (const auto found = known_.find(state); found != known_.end()) return found->second;
    const NodeId node = nodes_[state.placed];
    const std::int64_t earliest = state.earliest[state.placed];
    bool finishes =
        (may_vanish(graph_.nodes[node]) || options_[node].empty()) && can_finish(after(state, earliest));
    for (std::size_t i = 0; i < listings_.size(); ++i) {
      const Listing& listing = listings_[i];
      const std::size_t entries = listing.is_kernel ? 1 : entries_of(graph_, node);
      if (listing.instruction < earliest || state.room[i] < entries || !may_run(node, listing)) continue;
      State next = after(state, std::int64_t{listing.instruction} + (listing.is_kernel ? 1 : 0));
      next.room[i] -= entries;
      if (!can_finish(next)) continue;
      used_.emplace(node, listing.instruction);
      finishes = true;
    }
    return known_[state] = finishes;
  }

  /// The state after the next node is placed, with its result ready at the instruction `ready`.
  [[nodiscard]] State after(State state, std::int64_t ready) const {
    for (const std::size_t user : users_[state.placed])
      state.earliest[user] = std::max(state.earliest[user], ready);
    state.earliest[state.placed++] = kAnywhere;
    return state;
  }

  [[nodiscard]] bool may_run(NodeId node, const Listing& listing) const {
    return std::ranges::binary_search(options_[node], listing.instruction);
  }

  [[nodiscard]] bool has_nodes_for_room(const State& state) const {
    for (std::size_t i = 0; i < listings_.size(); ++i) {
      std::size_t offered = 0;
      for (std::size_t next = state.placed; next < nodes_.size() && offered < state.room[i]; ++next)
        offered += may_run(nodes_[next], listings_[i]) ? entries_of(graph_, nodes_[next]) : 0;
      if (offered < state.room[i]) return false;
    }
    return true;
  }

  const Graph& graph_;
  std::span<const NodeId> nodes_;
  std::span<const Listing> listings_;
  const std::vector<std::vector<InstructionId>>& options_;
  /// Each node's users, as positions in `nodes_`.
  std::vector<std::vector<std::size_t>> users_;
  std::map<State, bool> known_;
  std::set<std::pair<NodeId, InstructionId>> used_;
};

}  // namespace

std::size_t entries_of(const Graph& graph, NodeId node) {
  const std::vector<ValueId>& outputs = graph.nodes[node].outputs;
  // Before release 1.0 a `getitem` had a handle of its own, and so adds no entry. Such a graph is recognised
  // by its nodes having no origin.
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
