// NXP's Neutron numbers its NPU kernels from 0 and stamps them with the NPU's clock, whose rate is not
// published. The one byte of metadata is a function code. The last event is the printing of the profile.
#include <fmt/format.h>

#include "backends/backend.h"

namespace etinspect {
namespace neutron {
namespace {

bool recognizes(BackendEvents events) {
  for (std::size_t i = 0; i < events.size(); ++i) {
    const BackendEvent& event = events[i];
    if (event.naming != Naming::kDelegateNumber || event.metadata.size() != 1 ||
        event.name != std::to_string(i))
      return false;
  }
  return events.back().metadata.front() == 0;
}

std::optional<Json> decode(std::string_view bytes) {
  if (bytes.size() != 1) return std::nullopt;
  return Json{{"function", static_cast<unsigned char>(bytes.front())}};
}

std::vector<Reading> read(BackendEvents events) {
  std::vector<Reading> readings(events.size(), Reading{.own_unit = Unit::kTicks, .device = Device::kNpu});
  for (std::size_t i = 0; i < events.size(); ++i) {
    if (i + 1 == events.size()) {
      readings[i].label = "Profiling dump";
      readings[i].remark = Remark::kProfilingOverhead;
      readings[i].map_key = "";
      readings[i].device.reset();
    } else if (events[i].metadata.size() == 1) {
      readings[i].label =
          fmt::format("Neutron kernel {}", static_cast<unsigned char>(events[i].metadata.front()));
    }
  }
  return readings;
}

}  // namespace
}  // namespace neutron

extern const Backend kNeutron{
    .id = "NeutronBackend",
    .recognizes = neutron::recognizes,
    .read = neutron::read,
    .decode_metadata = neutron::decode,
    .profiling_hint = "convert the model with profiling on (ExecuTorch 1.4 or later)",
};

}  // namespace etinspect
