#include "time/costs.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <span>

#include "ops/operators.h"

namespace etinspect {
namespace {

bool does_work(const Row& row) {
  return row.kind == Kind::kKernel || row.is_opaque() ||
         (row.kind == Kind::kBackend && row.children.empty() && !row.reading.overlaps &&
          !row.is_fused_away());
}

Cost sum_over_nodes(const Location& location) {
  if (location.graph == nullptr || location.nodes.empty()) return {};
  Cost sum = kNoCost;
  for (const Node* node : location.nodes) sum += cost_of(*location.graph, *node);
  return sum;
}

/// A kernel is one of its nodes, so their costs must agree.
Cost agreed_cost(const Location& location) {
  if (location.graph == nullptr || location.nodes.empty()) return {};
  Cost agreed = cost_of(*location.graph, *location.nodes.front());
  for (const Node* node : std::span(location.nodes).subspan(1)) {
    const Cost other = cost_of(*location.graph, *node);
    if (other.macs != agreed.macs) agreed.macs.reset();
    if (other.bytes != agreed.bytes) agreed.bytes.reset();
    agreed.is_bound |= other.is_bound;
  }
  return agreed;
}

Cost cost_of_call(const Row& row) {
  const Cost planned = row.planned != nullptr ? cost_of(*row.plan, *row.planned) : Cost();
  return planned.macs                ? planned
         : row.kind == Kind::kKernel ? agreed_cost(row.location)
                                     : sum_over_nodes(row.location);
}

/// The graph shows such an operator on floats, but a backend runs it on types that only its program gives.
bool reads_quantized(const Graph& graph, const Node& node) {
  return std::ranges::any_of(node.inputs, [&](ValueId input) {
    const std::optional<NodeId> producer = graph.values[input].producer;
    return producer && family_of(graph.nodes[*producer].op) == Family::kDequantize;
  });
}

/// Fused nodes add MACs, but move no bytes of their own.
Cost cost_of_backend_event(const Row& row, bool is_bound) {
  std::vector<Cost> costs;
  for (const std::uint32_t node : row.blob_nodes)
    costs.push_back(cost_of(*row.planned->delegate, node, is_bound));
  if ((costs.empty() || !costs.front().macs) && row.location.graph != nullptr) {
    costs.clear();
    for (const Node* node : row.location.nodes) costs.push_back(cost_of(*row.location.graph, *node));
    if (!costs.empty() && reads_quantized(*row.location.graph, *row.location.nodes.front()))
      costs.front().bytes.reset();
  }
  if (costs.empty()) return row.reading.remark == Remark::kNone ? Cost() : Cost{0};
  Cost sum = kNoCost;
  for (const Cost& cost : costs) sum += cost;
  sum.bytes = costs.front().bytes;
  return sum;
}

void add_call_costs(const Block& block, const Row& call, std::unordered_map<const Row*, Cost>& costs) {
  std::vector<const Row*> events;
  for (std::vector<std::size_t> pending = call.children; !pending.empty();) {
    const Row& row = block.rows[pending.back()];
    pending.pop_back();
    if (does_work(row)) events.push_back(&row);
    pending.insert(pending.end(), row.children.begin(), row.children.end());
  }
  // Ethos-U's one step on the NPU does the work of the whole call.
  const auto has_device = [](const Row* row) { return row->reading.device.has_value(); };
  if (std::ranges::all_of(events, [](const Row* row) { return row->reading.is_phase; }) &&
      std::ranges::count_if(events, has_device) == 1) {
    for (const Row* row : events) costs[row] = has_device(row) ? Cost{cost_of_call(call).macs} : Cost{0};
    return;
  }
  // Of several events that ran one node, the longest did its arithmetic.
  std::ranges::stable_sort(events, std::greater(), &Row::total_ticks);
  const bool is_bound = call.planned != nullptr && has_dynamic_size(*call.plan, *call.planned);
  std::set<std::pair<std::int64_t, const Node*>> counted_nodes;
  std::uint64_t macs = 0;
  for (const Row* row : events) {
    Cost& cost = costs[row] = cost_of_backend_event(*row, is_bound);
    const bool has_node = !row->blob_nodes.empty() || !row->location.nodes.empty();
    if (has_node && !counted_nodes
                         .emplace(row->blob_nodes.empty() ? -1 : std::int64_t{row->blob_nodes.front()},
                                  row->blob_nodes.empty() ? row->location.nodes.front() : nullptr)
                         .second)
      cost = {0};
    macs += cost.macs.value_or(0);
  }
  // If all the call's MACs have their event, the events without a node have none.
  const bool has_unknown =
      std::ranges::any_of(events, [&](const Row* row) { return !costs[row].macs && !costs[row].is_bound; });
  if (!has_unknown || cost_of_call(call).macs != macs) return;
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

}  // namespace

Cost Costs::of(const Row& row) const {
  std::call_once(is_ready_, [&] {
    if (!profile_.record && !profile_.program) return;
    for (const Block& block : profile_.blocks) {
      for (const Row& each : block.rows) {
        if (each.kind == Kind::kKernel || each.is_opaque()) costs_[&each] = cost_of_call(each);
        if (each.kind == Kind::kDelegate && !each.is_opaque()) add_call_costs(block, each, costs_);
      }
      for (const Row& each : block.rows) {
        if (const auto found = costs_.find(&each); found != costs_.end())
          found->second = times(found->second, each.total_calls / static_cast<double>(block.runs.size()));
      }
    }
  });
  const auto found = costs_.find(&row);
  return found == costs_.end() ? Cost() : found->second;
}

Cost Costs::of(const TimeSum& sum, const Group& group) const {
  Cost total = kNoCost;
  for (const auto& [block, row] : sum.parts) {
    if (row->reading.remark == Remark::kNotProfiled) return {};
    if (does_work(*row))
      total +=
          times(of(*row), static_cast<double>(block->runs.size()) / static_cast<double>(group.runs.size()));
  }
  return total;
}

Rates rates_of(const Cost& cost, double usual, std::span<const Ticks> logged, std::optional<Unit> own_unit,
               const Timebase& timebase) {
  const std::optional<double> tick = !own_unit            ? timebase.nanoseconds_per_tick()
                                     : is_time(*own_unit) ? std::optional(nanoseconds_in(*own_unit))
                                                          : std::nullopt;
  if (cost.is_bound || !tick || (!cost.macs && !cost.bytes)) return {};
  // XNNPACK, for one, logs whole microseconds.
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
