// Core ML times a whole prediction and shares that out by its static cost estimates. Ids are
// `<output>:<MIL operator>`, logged in dictionary order, in nanoseconds of the Mach clock.
#include <algorithm>
#include <map>
#include <set>

#include "backends/alignment.h"
#include "backends/backend.h"
#include "base/text.h"

namespace etinspect {
namespace coreml {
namespace {

bool recognizes(BackendEvents events) {
  return std::ranges::all_of(events, [](const BackendEvent& event) {
    return contains(event.name, ":") &&
           (contains(event.metadata, "\"operatorName\"") || contains(event.metadata, "\"estimatedCost\""));
  });
}

std::optional<Device> device_of(std::string_view metadata) {
  const Json facts = decode_metadata(nullptr, metadata);
  const auto unit = facts.find("preferredComputeUnit");
  if (unit == facts.end()) return std::nullopt;
  if (*unit == "NE") return Device::kNpu;
  if (*unit == "GPU") return Device::kGpu;
  return *unit == "CPU" ? std::optional(Device::kCpu) : std::nullopt;
}

std::vector<Reading> read(BackendEvents events) {
  // The Mach clock runs at the rate of the runtime's ticks, so these durations add up to a part of the
  // call's.
  std::vector<Reading> readings;
  for (const BackendEvent& event : events)
    readings.push_back({.estimated = true, .device = device_of(event.metadata)});
  return readings;
}

bool is_product(std::string_view id) {
  return lists("conv conv_transpose linear matmul", after_last(id, ":"));
}

/// Restores the convolutions and matrix products that the delegate map leaves out. Core ML folds a following
/// batch norm, bias or scale into the weights, and the map then has only the folded node's handle. For conv
/// -> batch_norm, the `conv` event maps to the batch norm alone, and here it gets both nodes.
Alignment align(BackendEvents events, const Partition& partition) {
  if (partition.mapped == nullptr) return {};
  const Graph& graph = partition.graph;
  const auto& map = partition.mapped->handles_by_delegate_id;
  std::set<std::optional<DebugHandle>> with_product;
  for (const auto& [id, handles] : map) {
    if (is_product(id)) with_product.insert(handles.begin(), handles.end());
  }
  const std::unordered_set<NodeId> inside(partition.nodes.begin(), partition.nodes.end());
  std::map<std::optional<DebugHandle>, std::vector<NodeId>> by_last_handle;
  for (const NodeId id : partition.nodes) {
    if (!is_heavy(graph.nodes[id].op) || with_product.contains(graph.nodes[id].handle)) continue;
    std::vector<NodeId> nodes = {id};
    absorb_fused(graph, inside, nodes, [&](NodeId next) {
      const std::string& op = graph.nodes[next].op;
      return !with_product.contains(graph.nodes[nodes.back()].handle) &&
             (family_of(op) == Family::kBatchNorm || lists("add sub mul div", base_op(op)));
    });
    // If two products feed one `add`, nothing says which of them it was folded into, so neither is matched.
    const auto [entry, is_new] = by_last_handle.try_emplace(graph.nodes[nodes.back()].handle, nodes);
    if (!is_new) entry->second.clear();
  }
  Alignment alignment{std::vector<Alignment::Match>(events.size())};
  for (std::size_t i = 0; i < events.size(); ++i) {
    const auto handles = map.find(events[i].name);
    if (is_product(events[i].name) && handles != map.end() && handles->second.size() == 1)
      alignment.matches[i].nodes = by_last_handle[handles->second.front()];
  }
  return alignment;
}

}  // namespace
}  // namespace coreml

extern const Backend kCoreMl{
    .id = "CoreMLBackend",
    .recognizes = coreml::recognizes,
    .read = coreml::read,
    .align = coreml::align,
    .profiling_hint =
        "run on macOS 14.4 or iOS 17.4 or later, with the delegate built for the developer tools",
    .logs_unordered = true,
    .estimate_note = "Core ML times the whole prediction and shares that out by its cost model",
};

}  // namespace etinspect
