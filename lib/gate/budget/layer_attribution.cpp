#include "gate/budget/layer_attribution.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "backends/alignment.h"

namespace etinspect {
namespace {

/// Whether a backend may optimize the node away, so that no layer needs to account for it.
bool may_be_dropped(const Node& node, const Graph* graph) {
  if (costs_nothing(node, graph) || family_of(node.op) == Family::kReshape) return true;
  return graph != nullptr && family_of(node.op) == Family::kCopy && node.inputs.size() == 1 &&
         graph->values[node.inputs.front()].type == node.type;
}

void add_call(const Row& call, std::span<const Work* const> layers, const Subject& subject,
              Attribution& result) {
  const std::string backend = call.location.backend.value_or("a delegate");
  std::set<const Node*> timed;
  for (const Work* layer : layers) {
    // A heavy layer, such as a convolution, that logs 0 is not timed: its time is in some other layer.
    if (layer->mean > 0 || !is_heavy(layer->op.value_or("")))
      timed.insert(layer->location().nodes.begin(), layer->location().nodes.end());
  }
  // Why any layer may hold some of the subject's time, and why one without a node may.
  std::string why_any_layer =
      call.location.nodes.empty() ? "the nodes inside " + backend + " are not known" : "";
  std::string why_unlinked_layer;
  for (const Node* node : call.location.nodes) {
    if (!subject.covers(*node) || timed.contains(node)) continue;
    if (!may_be_dropped(*node, call.location.graph)) {
      why_any_layer = backend + " does not time " + node->name + " on its own";
    } else if (call.location.graph == nullptr || !is_constant(*call.location.graph, *node)) {
      why_unlinked_layer = "a layer without a node may be " + node->name;
    }
  }
  for (const Work* layer : layers) {
    if (subject.owns(*layer)) {
      result.add_own(*layer);
      continue;
    }
    const std::vector<const Node*>& nodes = layer->location().nodes;
    const auto fused = std::ranges::find_if(nodes, [&](const Node* node) { return subject.covers(*node); });
    const bool may_be_any_node = nodes.empty() && layer->main_row().reading.remark == Remark::kNone;
    if (!why_any_layer.empty()) {
      result.add_possible(*layer, why_any_layer);
    } else if (fused != nodes.end()) {
      result.add_possible(*layer, backend + " does not time " + (*fused)->name + " on its own");
    } else if (may_be_any_node && !why_unlinked_layer.empty()) {
      result.add_possible(*layer, why_unlinked_layer);
    }
  }
}

}  // namespace

Attribution attribute_layers(const Group& group, const Track& track, const Subject& subject) {
  Attribution result;
  if (subject.by == By::kBackend) {
    if (track.measure.backend == subject.name) result.least = result.most = track.all_work(group.runs.size());
    return result;
  }
  std::map<const Row*, std::size_t> positions;
  std::vector<std::vector<const Work*>> calls;
  for (const Work* layer : pointers_to(track.work)) {
    const auto [entry, is_new] = positions.try_emplace(&call_around(layer->parts.front()), calls.size());
    (is_new ? calls.emplace_back() : calls[entry->second]).push_back(layer);
  }
  for (const std::vector<const Work*>& layers : calls)
    add_call(call_around(layers.front()->parts.front()), layers, subject, result);
  return result;
}

}  // namespace etinspect
