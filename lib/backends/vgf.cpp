// Arm's VGF backend logs its stages in the runtime's ticks, at load as well as in each call.
#include <algorithm>
#include <array>

#include "backends/backend.h"

namespace etinspect {
namespace vgf {
namespace {

bool recognizes(BackendEvents events) {
  return std::ranges::all_of(events,
                             [](const BackendEvent& event) { return event.name.starts_with("VGF_"); });
}

std::vector<std::string_view> parents_of(std::string_view name) {
  constexpr std::string_view kInit = "VGF_INIT_TOTAL";
  constexpr std::string_view kBackendSetup = "VGF_INIT_PROCESS_VGF_BACKEND";
  constexpr std::string_view kProcess = "VGF_INIT_PROCESS_VGF";
  constexpr std::array<std::string_view, 5> kStepsOfProcess = {
      "VGF_INIT_DECODE_TABLES", "VGF_INIT_ALLOCATE_COMMAND_BUFFER", "VGF_INIT_TIMESTAMP_QUERIES",
      "VGF_INIT_RECORD_COMMAND_BUFFER", "VGF_INIT_MAP_IO_MEMORY"};
  if (name == kProcess || std::ranges::count(kStepsOfProcess, name) > 0)
    return {kProcess, kBackendSetup, kInit};
  if (name.starts_with("VGF_INIT_")) return {kInit};
  if (name == "VGF_QUEUE_SUBMIT_AND_WAIT_FENCE" || name == "VGF_TIMESTAMP_QUERY_READBACK") {
    return {"VGF_DISPATCH_AND_WAIT", "VGF_EXECUTE"};
  }
  return {"VGF_EXECUTE"};
}

std::vector<Reading> read(BackendEvents events) {
  std::vector<Reading> readings = nest_by_name(events, parents_of);
  for (std::size_t i = 0; i < events.size(); ++i) {
    readings[i].is_phase = true;
    if (events[i].name == "VGF_NEURAL_STATISTICS") readings[i].remark = Remark::kProfilingOverhead;
  }
  return readings;
}

}  // namespace
}  // namespace vgf

extern const Backend kVgf{
    .id = "VgfBackend",
    .recognizes = vgf::recognizes,
    .read = vgf::read,
    .profiling_hint = "build the backend, too, with ET_EVENT_TRACER_ENABLED (ExecuTorch 1.4 or later)",
    .times_no_layers = true,
};

}  // namespace etinspect
