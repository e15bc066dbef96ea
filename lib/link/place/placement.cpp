// Works out which instruction each node ran at, by constraint propagation. A node's options are the
// instructions that it may have run at. `seed` sets them, `count_places` and `follow_data_flow` remove
// options until nothing changes, and `keep_feasible` searches what is still open.
#include "link/place/placement.h"

#include <algorithm>
#include <limits>
#include <set>

#include "base/error.h"
#include "base/limits.h"
#include "link/place/program_rows.h"
#include "link/place/shared_handle.h"
#include "ops/operators.h"

namespace etinspect {
namespace {

/// The instructions that list one handle, ascending.
using Listings = std::vector<Listing>;

/// Keeps only the nodes that `keep` accepts, unless it accepts none. Returns whether it accepted any.
template <typename Keep>
bool narrow_if_any(std::vector<NodeId>& nodes, Keep keep) {
  if (std::ranges::none_of(nodes, keep)) return false;
  std::erase_if(nodes, [&](NodeId node) { return !keep(node); });
  return true;
}

class Placer {
 public:
  Placer(const Method& method, const Calls* calls, const Plan* program)
      : method_(method),
        graph_(method.graph),
        calls_(calls),
        program_(program),
        may_be_copied_(graph_.nodes.size()),
        is_certain_(graph_.nodes.size()) {
    placement_.instructions_of.resize(graph_.nodes.size());
    placement_.nodes_with_handle = nodes_by_handle(graph_);
    for (NodeId id = 0; id < graph_.nodes.size(); ++id) {
      const Node& node = graph_.nodes[id];

      may_be_copied_[id] = is_constant(graph_, node) && is_quantization(node);
      is_certain_[id] = !may_vanish(node);
    }
    for (const auto& [id, instruction] : method.plan.instructions) {
      if (instruction.backend) delegate_calls_.insert(id);
      for (const DebugHandle handle : instruction.handles) {
        if (!placement_.nodes_with_handle.contains(handle)) continue;
        Listings& listings = listings_[handle];
        if (listings.empty() || listings.back().instruction != id)
          listings.push_back({id, 0, !instruction.backend});
        ++listings.back().entries;
      }
    }
  }

  Placement place() {
    std::size_t pairs = 0;
    for (const auto& [handle, listings] : listings_) {
      pairs += listings.size() * nodes_with(handle).size();
      if (pairs > limits::kHandlePairs)
        fail("the ETRecord's handles pair nodes and instructions beyond the limit of {}",
             limits::kHandlePairs);
      seed(nodes_with(handle), listings);
    }
    // Each round passes over the whole graph in both directions, so real graphs settle in a few rounds.
    constexpr int kMostRounds = 32;
    bool has_searched = false;
    for (int round = 0; round < kMostRounds && std::exchange(changed_, false); ++round) {
      for (const auto& [handle, listings] : listings_) count_places(nodes_with(handle), listings);
      follow_data_flow(true);
      follow_data_flow(false);
      // Searching is the last resort, since it costs most.
      if (changed_ || std::exchange(has_searched, true)) continue;
      for (const auto& [handle, listings] : listings_) {
        changed_ |= keep_feasible(graph_, nodes_with(handle), listings, placement_.instructions_of);
      }
    }
    for (NodeId id = 0; id < graph_.nodes.size(); ++id) {
      for (const InstructionId instruction : options(id)) placement_.nodes_of[instruction].push_back(id);
    }
    for (auto& [instruction, nodes] : placement_.nodes_of) order_as_listed(nodes, instruction);
    return std::move(placement_);
  }

 private:
  std::vector<InstructionId>& options(NodeId node) { return placement_.instructions_of[node]; }
  const std::vector<NodeId>& nodes_with(DebugHandle handle) {
    return placement_.nodes_with_handle.at(handle);
  }

  /// Outside a delegate, a view runs as a kernel only if it is one of the method's results.
  [[nodiscard]] bool may_be_kernel(NodeId id) const {
    const Node& node = graph_.nodes[id];
    return !is_view(node) || node.outputs.empty() || graph_.values[node.outputs.front()].is_graph_output;
  }

  [[nodiscard]] std::string_view kernel_name(InstructionId id) const {
    if (const Instruction* planned = program_ != nullptr ? program_->find(id) : nullptr)
      return planned->kernel;
    if (calls_ == nullptr) return {};
    const auto call = calls_->by_instruction.find(id);
    return call == calls_->by_instruction.end() ? std::string_view() : call->second.kernel_name;
  }

  /// The shape and dtype of a kernel's result, where a run logged it or the program has it.
  [[nodiscard]] std::optional<TensorLayout> known_result(InstructionId id) const {
    if (calls_ != nullptr && calls_->layout.first_values.contains(id))
      return calls_->layout.first_values.at(id);
    const Instruction* planned = program_ != nullptr ? program_->find(id) : nullptr;
    const TensorSlot* result = planned != nullptr ? result_of(*program_, *planned) : nullptr;
    if (result == nullptr) return std::nullopt;
    return TensorLayout{result->type.dtype, result->type.fixed_sizes()};
  }

  /// Gives each of a handle's nodes its first options: the kernels whose name and result fit it, and every
  /// delegate call that lists the handle.
  void seed(const std::vector<NodeId>& nodes, const Listings& listings) {
    std::vector<InstructionId> delegates;
    std::map<NodeId, std::size_t> rivals;
    for (const Listing& listing : listings) {
      const InstructionId id = listing.instruction;
      if (!listing.is_kernel) {
        delegates.push_back(id);
        continue;
      }
      std::vector<NodeId> pool = nodes;
      const std::string_view name = kernel_name(id);
      const bool named =
          narrow_if_any(pool, [&](NodeId node) { return runs_op(name, graph_.nodes[node].op); });
      if (!named &&
          !narrow_if_any(pool, [&](NodeId node) { return may_replace_op(name, graph_.nodes[node].op); })) {
        narrow_if_any(pool, [&](NodeId node) { return may_be_kernel(node); });
        // Cortex-M's `quantized_activation` has the result of the quantize node that it swallowed.
        if (family_of(kernel_op(name)) == Family::kElementwise)
          narrow_if_any(pool, [&](NodeId node) { return !is_quantization(graph_.nodes[node]); });
      }
      if (const std::optional<TensorLayout> result = known_result(id)) {
        narrow_if_any(pool, [&](NodeId node) {
          return graph_.nodes[node].type && graph_.nodes[node].type->admits(*result);
        });
      }
      for (const NodeId node : pool) {
        options(node).push_back(id);
        rivals[node] = std::max(rivals[node], named ? pool.size() : nodes.size());
      }
    }
    for (const NodeId node : nodes) {
      // If two `mul` nodes share a handle and two `mul` kernels list it, neither node is in a delegate.
      if (rivals.contains(node) && options(node).size() >= rivals[node] && nodes.size() > 1) continue;
      options(node).insert(options(node).end(), delegates.begin(), delegates.end());
      std::ranges::sort(options(node));
    }
  }

  /// True if the node surely ran at one of its options. A view may have vanished, and run nowhere.
  bool ran(NodeId node) { return !options(node).empty() && !may_be_copied_[node] && is_certain_[node]; }

  /// Removes the options that `drop` picks. If none would be left for a node that ran, a pass has done
  /// something unforeseen, and all are kept.
  template <typename Drop>
  void rule_out(NodeId node, Drop drop) {
    if (may_be_copied_[node] || (ran(node) && std::ranges::all_of(options(node), drop))) return;
    changed_ |= std::erase_if(options(node), drop) > 0;
  }

  /// An instruction that lists a handle n times ran n of that handle's nodes. So if only n nodes are possible
  /// there, they ran there and nowhere else. And if n are already known to have run there, no other did.
  void count_places(const std::vector<NodeId>& nodes, const Listings& listings) {
    for (const Listing& listing : listings) {
      const InstructionId id = listing.instruction;
      std::vector<NodeId> possible;
      std::size_t wanted = 0;
      std::size_t taken = 0;
      const auto is_settled = [&](NodeId node) { return ran(node) && options(node).size() == 1; };
      for (const NodeId node : nodes) {
        if (!std::ranges::binary_search(options(node), id)) continue;
        const std::size_t entries = listing.is_kernel ? 1 : entries_of(graph_, node);
        wanted += entries;
        taken += is_settled(node) ? entries : 0;
        if (!is_settled(node)) possible.push_back(node);
      }
      for (const NodeId node : possible) {
        if (wanted <= listing.entries) {
          is_certain_[node] = true;
          rule_out(node, [&](InstructionId other) { return other != id; });
        } else if (taken >= listing.entries) {
          rule_out(node, [&](InstructionId other) { return other == id; });
        }
      }
    }
  }

  /// Removes the options that would break the order of the data flow. A producer runs before its users, or at
  /// the same instruction if they share a delegate call.
  void follow_data_flow(bool forward) {
    // The backward pass negates the instruction ids, so that the same code finds upper bounds.
    const std::int64_t sign = forward ? 1 : -1;
    if (graph_.subgraphs.empty()) return;
    const std::vector<NodeId>& nodes = graph_.subgraphs.front();
    std::vector<std::int64_t> passes_on(graph_.nodes.size(), std::numeric_limits<std::int64_t>::min());
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      const NodeId id = nodes[forward ? i : nodes.size() - 1 - i];
      std::int64_t bound = passes_on[id];
      for (const ValueId value : forward ? graph_.nodes[id].inputs : graph_.nodes[id].outputs) {
        const Value& edge = graph_.values[value];
        if (forward && edge.producer) bound = std::max(bound, passes_on[*edge.producer]);
        if (forward) continue;
        for (const NodeId user : edge.users) bound = std::max(bound, passes_on[user]);
      }
      rule_out(id, [&](InstructionId option) { return sign * option < bound; });
      if (ran(id)) {
        const InstructionId nearest = forward ? options(id).front() : options(id).back();
        bound = sign * nearest + (delegate_calls_.contains(nearest) ? 0 : 1);
      }
      passes_on[id] = bound;
    }
  }

  /// Sorts a delegate call's nodes into the order in which its backend got them. The partitioner reorders the
  /// nodes, and only the instruction's list of handles records the new order.
  void order_as_listed(std::vector<NodeId>& nodes, InstructionId instruction) const {
    if (nodes.size() < 2) return;
    const std::vector<DebugHandle>& handles = method_.plan.instructions.at(instruction).handles;
    std::map<DebugHandle, std::vector<std::size_t>> positions;
    for (std::size_t i = handles.size(); i-- > 0;) positions[handles[i]].push_back(i);
    std::map<NodeId, std::size_t> position_of;
    for (const NodeId node : nodes) {
      std::vector<std::size_t>& left = positions.at(graph_.nodes[node].handle.value_or(0));
      position_of[node] = left.back();
      left.resize(left.size() - std::min(entries_of(graph_, node), left.size() - 1));
    }
    std::ranges::stable_sort(nodes, {}, [&](NodeId node) { return position_of.at(node); });
  }

  const Method& method_;
  const Graph& graph_;
  const Calls* calls_;
  const Plan* program_;
  std::map<DebugHandle, Listings> listings_;
  std::set<InstructionId> delegate_calls_;
  /// Whether each node may run at several instructions. A weight's dequantize node is copied into every
  /// partition that uses it.
  std::vector<bool> may_be_copied_;
  /// Whether each node is known to have run. A view or a clone may leave no instruction, so it counts only
  /// once `count_places` has shown that it ran.
  std::vector<bool> is_certain_;
  bool changed_ = true;
  Placement placement_;
};

}  // namespace

Placement place_nodes(const Method& method, const Calls* calls, const Plan* program) {
  return Placer(method, calls, program).place();
}

}  // namespace etinspect
