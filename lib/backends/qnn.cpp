// Qualcomm's QNN logs values, not spans: an event starts at 0 and ends at its value, whose unit ends its id.
// Its totals overlap. Node events, `<node>:OpId_<n> (cycles)`, follow the cycle total that holds them. The
// number keeps counting across all that one process exports, so only the name says which node it is.
#include <fmt/format.h>
#include <algorithm>
#include <map>
#include <set>

#include "backends/alignment.h"
#include "backends/backend.h"
#include "base/text.h"

namespace etinspect {
namespace qnn {
namespace {

Unit unit_of(std::string_view name) {
  for (const Unit unit : {Unit::kCycles, Unit::kUs, Unit::kBytes, Unit::kCount}) {
    if (name.ends_with(" (" + std::string(name_of(unit)) + ")")) return unit;
  }
  return Unit::kTicks;
}

/// The node's name in an event id; empty for a total. QNN's own `Input` and `Output` have a space in place of
/// the colon.
std::string_view node_of(std::string_view id) {
  const std::size_t end = std::min(id.find(":OpId_"), id.find(" OpId_"));
  return end == std::string_view::npos ? std::string_view() : id.substr(0, end);
}

/// "aten_add_tensor" for "aten_add_tensor_12".
std::string_view unnumbered(std::string_view node) {
  return all_digits(after_last(node, "_")) ? node.substr(0, node.rfind('_')) : node;
}

/// The operator that a node is named after. Empty if the name does not show where the overload starts.
std::string op_of(std::string_view node) {
  node = unnumbered(node);
  const std::string_view overload = after_last(node, "_");
  if (!lists("default tensor", overload)) return {};
  for (const std::string_view library : {"aten_", "quantized_decomposed_"}) {
    if (node.size() > library.size() + overload.size() && consume(node, library))
      return fmt::format("{}.{}.{}", library.substr(0, library.size() - 1), node.substr(0, node.rfind('_')),
                         overload == "tensor" ? "Tensor" : overload);
  }
  return {};
}

/// A node that is fused with its activation logs 0, and the activation logs the cycles of both.
bool is_fused_into_next(BackendEvents events, std::size_t i) {
  if (i + 1 >= events.size() || events[i].ticks > 0 || events[i + 1].ticks == 0) return false;
  const std::string op = op_of(node_of(events[i].name));
  return (is_heavy(op) || lists("add sub mul", base_op(op))) && is_clamp(op_of(node_of(events[i + 1].name)));
}

bool recognizes(BackendEvents events) {
  return std::ranges::all_of(events, [](const BackendEvent& event) { return event.start == 0; }) &&
         std::ranges::any_of(events, [](const BackendEvent& event) {
           return !node_of(event.name).empty() || unit_of(event.name) != Unit::kTicks;
         });
}

std::vector<Reading> read(BackendEvents events) {
  std::vector<Reading> readings(events.size());
  std::optional<std::size_t> cycle_total;
  for (std::size_t i = 0; i < events.size(); ++i) {
    Reading& reading = readings[i];
    reading.own_unit = unit_of(events[i].name);
    // The map's keys name dumped tensors, never profile events.
    reading.map_key = "";
    reading.label = node_of(events[i].name);
    if (reading.label.empty()) {
      reading.overlaps = reading.is_phase = true;
      cycle_total = reading.own_unit == Unit::kCycles ? std::optional(i) : std::nullopt;
      continue;
    }
    if (reading.own_unit == Unit::kCycles) reading.parent = cycle_total;
    // Only the HTP times its nodes.
    reading.device = Device::kNpu;
    reading.op = op_of(reading.label);
    if (lists("Input Output", reading.label)) reading.remark = Remark::kTransfer;
    if (is_quantization(Node{.op = reading.op})) reading.remark = Remark::kInsertedConversion;
    if (i > 0 && is_fused_into_next(events, i - 1)) {
      readings[i - 1].remark = Remark::kFusedIntoNext;
      reading.label = fmt::format("{} + {}", readings[i - 1].label, reading.label);
      reading.op = readings[i - 1].op;
    }
  }
  return readings;
}

/// The events and the nodes of one operator.
struct Alike {
  std::vector<std::size_t> events;
  std::vector<NodeId> nodes;
};

/// Matches events to nodes by name. QNN's passes keep the nodes' names, and give new names to the nodes that
/// they add. But a pass that traces the partition again renumbers every node. The events and nodes of each
/// operator are then paired in order, if there are equally many.
Alignment align(BackendEvents events, const Partition& partition) {
  const Graph& graph = partition.graph;
  std::map<std::string_view, NodeId> by_name;
  std::map<std::string_view, Alike> by_op;
  for (const NodeId node : partition.nodes) {
    if (is_quantization(graph.nodes[node])) continue;
    by_name.emplace(graph.nodes[node].name, node);
    by_op[unnumbered(graph.nodes[node].name)].nodes.push_back(node);
  }
  for (std::size_t i = 0; i < events.size(); ++i) {
    if (const std::string_view node = node_of(events[i].name); !node.empty())
      by_op[unnumbered(node)].events.push_back(i);
  }
  const auto is_named = [&](std::size_t event) { return by_name.contains(node_of(events[event].name)); };
  const auto is_transpose = [](std::string_view name) {
    return family_of(op_of(name)) == Family::kTranspose;
  };
  const auto is_paired = [&](const auto& entry) {
    return !is_transpose(entry.first) && entry.second.events.size() == entry.second.nodes.size();
  };
  const bool is_renumbered = std::ranges::any_of(by_op, [&](const auto& entry) {
    return is_paired(entry) && !std::ranges::all_of(entry.second.events, is_named);
  });

  Alignment alignment{std::vector<Alignment::Match>(events.size())};
  for (const auto& entry : by_op) {
    const auto& [name, alike] = entry;
    for (std::size_t i = 0; i < alike.events.size(); ++i) {
      const std::size_t event = alike.events[i];
      Alignment::Match& match = alignment.matches[event];
      if (is_renumbered && is_paired(entry)) match.nodes = {alike.nodes[i]};
      if (!is_renumbered && is_named(event)) match.nodes = {by_name.at(node_of(events[event].name))};
      if (is_transpose(name) && match.nodes.empty() && (!is_renumbered || alike.nodes.empty()))
        match.remark = Remark::kInsertedTranspose;
    }
  }
  const auto heavy_events = std::ranges::count_if(events, [](const BackendEvent& event) {
    return family_of(op_of(node_of(event.name))) == Family::kConvolution;
  });
  // More convolution events than the partition has convolutions and matrix products rule the partition out.
  // QNN can turn a linear into a convolution, but no other operator.
  if (heavy_events >
      std::ranges::count_if(partition.nodes, [&](NodeId id) { return is_heavy(graph.nodes[id].op); }))
    return {.fits = false};

  const std::unordered_set<NodeId> inside(partition.nodes.begin(), partition.nodes.end());
  for (std::size_t i = 0; i < events.size(); ++i) {
    if (!is_fused_into_next(events, i)) continue;
    const std::vector<NodeId>& main = alignment.matches[i].nodes;
    std::vector<NodeId>& activation = alignment.matches[i + 1].nodes;
    if (!main.empty() && !activation.empty() && only_user(graph, inside, main.front()) == activation.front())
      activation.insert(activation.begin(), main.front());
  }
  return alignment;
}

}  // namespace
}  // namespace qnn

extern const Backend kQnn{
    .id = "QnnBackend",
    .recognizes = qnn::recognizes,
    .read = qnn::read,
    .align = qnn::align,
    .profiling_hint = "export with QNN's detailed profile level, which times each node on the HTP",
};

}  // namespace etinspect
