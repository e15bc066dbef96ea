// Qualcomm's QNN logs values, not spans: the start is 0 and the end is a figure whose unit closes the id.
// Its totals overlap. Node events, `<node>:OpId_<n> (cycles)`, follow the cycle total that holds them.
#include <algorithm>
#include <unordered_map>

#include "backends/backend.h"
#include "base/text.h"

namespace etinspect {
namespace qnn {
namespace {

constexpr std::string_view kNodeMark = ":OpId_";

Unit unit_of(std::string_view name) {
  for (const Unit unit : {Unit::kCycles, Unit::kUs, Unit::kBytes, Unit::kCount}) {
    if (name.ends_with(" (" + std::string(name_of(unit)) + ")")) return unit;
  }
  return Unit::kTicks;
}

bool recognizes(BackendEvents events) {
  return std::ranges::all_of(events, [](const BackendEvent& event) { return event.start == 0; }) &&
         std::ranges::any_of(events, [](const BackendEvent& event) {
           return contains(event.name, kNodeMark) || unit_of(event.name) != Unit::kTicks;
         });
}

std::vector<Reading> read(BackendEvents events) {
  std::vector<Reading> readings(events.size());
  std::optional<std::size_t> cycle_total;
  for (std::size_t i = 0; i < events.size(); ++i) {
    readings[i].own_unit = unit_of(events[i].name);
    // The map's keys name dumped tensors, never profile events.
    readings[i].map_key = "";
    if (contains(events[i].name, kNodeMark)) {
      if (readings[i].own_unit == Unit::kCycles) readings[i].parent = cycle_total;
    } else {
      readings[i].overlaps = true;
      cycle_total = readings[i].own_unit == Unit::kCycles ? std::optional(i) : std::nullopt;
    }
  }
  return readings;
}

/// QNN's passes keep most node names, though nothing promises that.
Alignment align(BackendEvents events, const Partition& partition) {
  std::unordered_map<std::string_view, NodeId> by_name;
  for (const NodeId node : partition.nodes) by_name.emplace(partition.graph.nodes[node].name, node);
  Alignment alignment{std::vector<Alignment::Match>(events.size())};
  for (std::size_t i = 0; i < events.size(); ++i) {
    const auto found = by_name.find(before(events[i].name, kNodeMark));
    if (contains(events[i].name, kNodeMark) && found != by_name.end())
      alignment.matches[i].nodes = {found->second};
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
    .profiling_hint = "export with a QNN profile level; the detailed level adds per-node cycles on the HTP",
};

}  // namespace etinspect
