// Core ML times a whole prediction and shares that out by its static cost estimates. Ids are
// `<output>:<MIL operator>`, logged in dictionary order, in nanoseconds of the Mach clock.
#include <algorithm>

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
  // That is the clock of the runtime's ticks with another zero, so these durations are part of the call's.
  std::vector<Reading> readings;
  for (const BackendEvent& event : events)
    readings.push_back({.estimated = true, .device = device_of(event.metadata)});
  return readings;
}

}  // namespace
}  // namespace coreml

extern const Backend kCoreMl{
    .id = "CoreMLBackend",
    .recognizes = coreml::recognizes,
    .read = coreml::read,
    .profiling_hint =
        "run on macOS 14.4 or iOS 17.4 or later, with the delegate built for the developer tools",
    .logs_unordered = true,
    .estimate_note = "Core ML times the whole prediction and shares that out by its cost model",
};

}  // namespace etinspect
