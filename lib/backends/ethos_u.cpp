// Ethos-U logs named events in CPU ticks. A name that starts with `+` is a step of the call that it
// spells. The NPU's own counters go to the console log.
#include <algorithm>

#include "backends/backend.h"
#include "base/text.h"

namespace etinspect {
namespace ethos_u {
namespace {

bool recognizes(BackendEvents events) {
  return std::ranges::any_of(
      events, [](const BackendEvent& event) { return contains(event.name, "EthosUBackend::"); });
}

std::vector<std::string_view> parents_of(std::string_view name) {
  const std::size_t end = consume(name, "+") ? name.find("()") : std::string_view::npos;
  if (end == std::string_view::npos) return {};
  return {name.substr(0, end + 2)};
}

std::vector<Reading> read(BackendEvents events) {
  std::vector<Reading> readings = nest_by_name(events, parents_of);
  for (std::size_t i = 0; i < events.size(); ++i) {
    readings[i].is_phase = true;
    if (events[i].name.ends_with("()NPU")) readings[i].device = Device::kNpu;
    if (readings[i].parent)
      readings[i].label = "Ethos-U " + std::string(events[i].name.substr(events[i].name.find("()") + 2));
  }
  return readings;
}

/// The log spells the cycle counter in lower case, and the events of the numbered counters in capitals.
bool counts_cycles(std::string_view counter) {
  const std::string name = lower(counter);
  return name.starts_with("ethosu_pmu_") && contains(name, "cycle");
}

}  // namespace
}  // namespace ethos_u

extern const Backend kEthosU{
    .id = "EthosUBackend",
    .recognizes = ethos_u::recognizes,
    .read = ethos_u::read,
    .profiling_hint = "build the backend, too, with ET_EVENT_TRACER_ENABLED (ExecuTorch 0.6 or later)",
    .times_no_layers = true,
    .weights_note = "read in place by the NPU",
    .gate_caveat =
        "Ethos-U events are CPU ticks, which a simulator does not model and which can miss an NPU "
        "regression; pass the console log and gate on the counter ethosu_pmu_cycle_cntr",
    .counter_prefix = "ethosu_pmu_",
    .cycle_counter = "ethosu_pmu_cycle_cntr",
    .counts_cycles = ethos_u::counts_cycles,
};

}  // namespace etinspect
