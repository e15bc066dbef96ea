#include "time/costs.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <span>

#include "link/runs/workload.h"
#include "ops/operators.h"
#include "ops/sizes/sized_plan.h"

namespace etinspect {
namespace {

/// Whether MACs and bytes are counted at this row: a kernel, a delegate call that logged nothing inside, or a
/// backend's innermost event.
bool has_own_cost(const Row& row) {
  return row.kind == Kind::kKernel || row.is_opaque() ||
         (row.kind == Kind::kBackend && row.children.empty() && !row.reading.overlaps &&
          !row.is_fused_away());
}

/// What is known about the sizes in one call of a method. With nothing, dynamic sizes count at their bounds.
struct CallSizes {
  std::optional<SizedPlan> plan;
  std::optional<SymbolValues> symbols;

  CallSizes() = default;
  CallSizes(const Block& block, const InputShapes& shapes) {
    if (block.planned != nullptr) plan.emplace(*block.planned, shapes);
    if (block.symbols != nullptr) symbols.emplace(block.symbols->graph, shapes);
  }

  /// The row's instruction with its real sizes, if the program gives them.
  [[nodiscard]] const Instruction* sized(const Row& row) const {
    return plan && row.planned != nullptr && row.event->instruction ? plan->find(*row.event->instruction)
                                                                    : nullptr;
  }

  [[nodiscard]] Cost of(const Graph& graph, const Node& node) const {
    return symbols ? cost_of(graph, node, *symbols) : cost_of(graph, node);
  }

  /// Whether the ETRecord might give a better cost than `planned`, which is from the .pte. It might if the
  /// .pte gives no MACs, or gives only an upper bound while the ETRecord's dynamic sizes can be solved.
  [[nodiscard]] bool may_improve(const Cost& planned) const {
    return !planned.macs || (planned.is_bound && symbols);
  }
};

Cost better_cost(const Cost& planned, const Cost& from_graph) {
  return !planned.macs || (from_graph.macs && !from_graph.is_bound) ? from_graph : planned;
}

Cost sum_over_nodes(const Location& location, const CallSizes& sizes) {
  if (location.graph == nullptr || location.nodes.empty()) return {};
  Cost sum = kNoCost;
  for (const Node* node : location.nodes) sum += sizes.of(*location.graph, *node);
  return sum;
}

/// A kernel ran one of several nodes that share its debug handle, so only what they agree on is known.
Cost agreed_cost(const Location& location, const CallSizes& sizes) {
  if (location.graph == nullptr || location.nodes.empty()) return {};
  Cost agreed = sizes.of(*location.graph, *location.nodes.front());
  for (const Node* node : std::span(location.nodes).subspan(1)) {
    const Cost other = sizes.of(*location.graph, *node);
    if (other.macs != agreed.macs) agreed.macs.reset();
    if (other.bytes != agreed.bytes) agreed.bytes.reset();
    agreed.is_bound |= other.is_bound;
  }
  return agreed;
}

Cost cost_of_instruction(const Row& row, const CallSizes& sizes) {
  const Instruction* sized = sizes.sized(row);
  const Cost planned = sized != nullptr         ? cost_of(sizes.plan->plan(), *sized)
                       : row.planned != nullptr ? cost_of(*row.plan, *row.planned)
                                                : Cost();
  if (!sizes.may_improve(planned)) return planned;
  return better_cost(planned, row.kind == Kind::kKernel ? agreed_cost(row.location, sizes)
                                                        : sum_over_nodes(row.location, sizes));
}

/// The graph shows a quantized operator on floats, between dequantize and quantize nodes. The backend runs it
/// on narrower types, so the graph does not give its bytes.
bool reads_quantized(const Graph& graph, const Node& node) {
  return std::ranges::any_of(node.inputs, [&](ValueId input) {
    const std::optional<NodeId> producer = graph.values[input].producer;
    return producer && family_of(graph.nodes[*producer].op) == Family::kDequantize;
  });
}

/// The cost of nodes that ran as one fused kernel: the MACs of all of them, but only the bytes of the first.
Cost fused_cost(const std::vector<Cost>& nodes) {
  if (nodes.empty()) return {};
  Cost sum = kNoCost;
  for (const Cost& cost : nodes) sum += cost;
  sum.bytes = nodes.front().bytes;
  return sum;
}

/// `is_bound` says whether the delegate call around the event has dynamic sizes.
Cost cost_of_backend_event(const Row& row, bool is_bound, const CallSizes& sizes) {
  const Location& location = row.location;
  if (row.blob_nodes.empty() && (location.graph == nullptr || location.nodes.empty()))
    return row.reading.remark == Remark::kNone ? Cost() : Cost{0};
  const Instruction* sized = sizes.sized(row);
  const Cost planned = fused_cost(mapped(row.blob_nodes, [&](std::uint32_t node) {
    return cost_of(*(sized != nullptr ? sized : row.planned)->delegate, node, is_bound && sized == nullptr);
  }));
  if (!sizes.may_improve(planned) || location.graph == nullptr) return planned;
  Cost from_graph =
      fused_cost(mapped(location.nodes, [&](const Node* node) { return sizes.of(*location.graph, *node); }));
  if (!location.nodes.empty() && reads_quantized(*location.graph, *location.nodes.front()))
    from_graph.bytes.reset();
  return better_cost(planned, from_graph);
}

using RowCosts = std::unordered_map<const Row*, Cost>;

void add_delegate_costs(const Block& block, const Row& call, const CallSizes& sizes, RowCosts& costs) {
  std::vector<const Row*> events;
  for (std::vector<std::size_t> pending = call.children; !pending.empty();) {
    const Row& row = block.rows[pending.back()];
    pending.pop_back();
    if (has_own_cost(row)) events.push_back(&row);
    pending.insert(pending.end(), row.children.begin(), row.children.end());
  }
  // Ethos-U logs the phases of a call but no layers. The one phase that ran on the NPU gets all the call's
  // MACs.
  const auto has_device = [](const Row* row) { return row->reading.device.has_value(); };
  if (std::ranges::all_of(events, [](const Row* row) { return row->reading.is_phase; }) &&
      std::ranges::count_if(events, has_device) == 1) {
    for (const Row* row : events)
      costs[row] = has_device(row) ? Cost{cost_of_instruction(call, sizes).macs} : Cost{0};
    return;
  }
  // If several events ran one node, its cost goes to the longest of them, so visit the longest first.
  std::ranges::stable_sort(events, std::greater(), &Row::total_ticks);
  const bool is_bound = call.planned != nullptr && has_dynamic_size(*call.plan, *call.planned);
  std::set<std::pair<std::int64_t, const Node*>> counted_nodes;
  std::uint64_t macs = 0;
  for (const Row* row : events) {
    Cost& cost = costs[row] = cost_of_backend_event(*row, is_bound, sizes);
    const bool has_node = !row->blob_nodes.empty() || !row->location.nodes.empty();
    if (has_node && !counted_nodes
                         .emplace(row->blob_nodes.empty() ? -1 : std::int64_t{row->blob_nodes.front()},
                                  row->blob_nodes.empty() ? row->location.nodes.front() : nullptr)
                         .second)
      cost = {0};
    macs += cost.macs.value_or(0);
  }
  // If the events with nodes account for all the call's MACs, the other events have none.
  const bool has_unknown =
      std::ranges::any_of(events, [&](const Row* row) { return !costs[row].macs && !costs[row].is_bound; });
  if (!has_unknown || cost_of_instruction(call, sizes).macs != macs) return;
  for (const Row* row : events) costs[row].macs = costs[row].macs.value_or(0);
}

Cost times(Cost cost, double factor) {
  for (std::optional<std::uint64_t>* figure : {&cost.macs, &cost.bytes}) {
    if (*figure && factor != 1)
      *figure =
          static_cast<std::uint64_t>(std::min(std::round(static_cast<double>(**figure) * factor), 1e19));
  }
  return cost;
}

RowCosts costs_in_call(const Block& block, const CallSizes& sizes) {
  RowCosts costs;
  for (const Row& row : block.rows) {
    if (row.kind == Kind::kKernel || row.is_opaque()) costs[&row] = cost_of_instruction(row, sizes);
    if (row.kind == Kind::kDelegate && !row.is_opaque()) add_delegate_costs(block, row, sizes, costs);
  }
  return costs;
}

/// The cost of each row of the block, given the distinct input shapes of its runs. Where a cost differs
/// between shapes, as in a prompt's chunks, the row gets the largest, marked as an upper bound.
RowCosts costs_in_block(const Block& block, const std::vector<InputShapes>& shapes) {
  RowCosts at_bounds = costs_in_call(block, {});
  // Each set of shapes takes a pass over the method, so with more than this many the upper bounds are used.
  constexpr std::size_t kMostSizes = 8;
  if (shapes.empty() || shapes.size() > kMostSizes ||
      std::ranges::none_of(at_bounds, [](const auto& entry) { return entry.second.is_bound; }))
    return at_bounds;
  RowCosts costs = costs_in_call(block, {block, shapes.front()});
  for (const InputShapes& others : std::span(shapes).subspan(1)) {
    for (const auto& [row, other] : costs_in_call(block, {block, others})) {
      Cost& cost = costs[row];
      cost.is_bound |= other.is_bound || other.macs != cost.macs || other.bytes != cost.bytes;
      cost.macs = cost.macs && other.macs ? std::max(cost.macs, other.macs) : std::nullopt;
      cost.bytes = cost.bytes && other.bytes ? std::max(cost.bytes, other.bytes) : std::nullopt;
    }
  }
  return costs;
}

}  // namespace

Cost Costs::of(const Row& row) const {
  std::call_once(is_ready_, [&] {
    if (!profile_.record && !profile_.program) return;
    std::vector<std::vector<SelectedRun>> runs(profile_.blocks.size());
    for (const SelectedRun& run : profile_.runs) runs[run.block].push_back(run);
    for (std::size_t i = 0; i < runs.size(); ++i) {
      for (const auto& [each, cost] : costs_in_block(profile_.blocks[i], distinct_shapes(runs[i])))
        costs_[each] = times(cost, each->total_calls / static_cast<double>(runs[i].size()));
    }
  });
  const auto found = costs_.find(&row);
  return found == costs_.end() ? Cost() : found->second;
}

Cost Costs::of(const TimeSum& sum, const Group& group) const {
  Cost total = kNoCost;
  for (const auto& [block, row] : sum.parts) {
    if (row->reading.remark == Remark::kNotProfiled) return {};
    if (has_own_cost(*row))
      total +=
          times(of(*row), static_cast<double>(block->runs.size()) / static_cast<double>(group.runs.size()));
  }
  return total;
}

Rates rates_of(const Cost& cost, double usual, std::span<const Ticks> logged, const TrackMeasure& measure,
               const Timebase& timebase) {
  const std::optional<double> tick = measure.nanoseconds_per_tick(timebase);
  if (cost.is_bound || !tick || (!cost.macs && !cost.bytes)) return {};
  // Estimate the clock's resolution as the GCD of the logged times. XNNPACK, for example, logs whole
  // microseconds.
  Ticks resolution = 0;
  for (auto each = logged.begin(); each != logged.end() && resolution != 1; ++each)
    resolution = std::gcd(resolution, *each);

  if (usual <= 0 || usual < static_cast<double>(resolution)) return {};
  const auto per_second = [&](std::optional<std::uint64_t> amount) {
    return amount ? std::optional(static_cast<double>(*amount) / (usual * *tick / nanoseconds_in(Unit::kS)))
                  : std::nullopt;
  };
  return {per_second(cost.macs), per_second(cost.bytes)};
}

}  // namespace etinspect
