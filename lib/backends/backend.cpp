#include "backends/backend.h"

#include <fmt/format.h>

#include <array>
#include <unordered_map>

#include "base/text.h"

namespace etinspect {

// One line for each backend. `find_backend` tries them in this order, so a backend with a looser `recognizes`
// test comes later.
#define ETINSPECT_BACKENDS(EACH) \
  EACH(kEthosU)                  \
  EACH(kVgf)                     \
  EACH(kVulkan)                  \
  EACH(kQnn)                     \
  EACH(kXnnpack)                 \
  EACH(kCoreMl)                  \
  EACH(kNeutron)
#define ETINSPECT_DECLARE(name) extern const Backend name;
#define ETINSPECT_ADDRESS(name) &(name),
ETINSPECT_BACKENDS(ETINSPECT_DECLARE)
constexpr std::array kBackends = {ETINSPECT_BACKENDS(ETINSPECT_ADDRESS)};

const Backend* find_backend(const std::optional<std::string>& id, BackendEvents events) {
  for (const Backend* backend : kBackends) {
    if (id ? *id == backend->id : !events.empty() && backend->recognizes(events)) return backend;
  }
  return nullptr;
}

std::string_view name_of(Remark remark) {
  switch (remark) {
    case Remark::kNone: break;
    case Remark::kInsertedTranspose: return "inserted transpose";
    case Remark::kInsertedConversion: return "inserted conversion";
    case Remark::kInsertedReshape: return "inserted reshape";
    case Remark::kTransfer: return "transfer";
    case Remark::kProfilingOverhead: return "profiling overhead";
    case Remark::kNotProfiled: return "not profiled";
    case Remark::kFusedIntoNext: return "fused into the next";
  }
  return {};
}

std::string_view name_of(Device device) {
  if (device == Device::kCpu) return "CPU";
  return device == Device::kGpu ? "GPU" : "NPU";
}

bool logs_nothing(std::string_view id) {
  return lists(
      "ArmBackend CudaBackend EnnBackend MLXBackend MPSBackend MetalBackend NativeBackend NeuropilotBackend "
      "OpenvinoBackend TOSABackend",
      id);
}

const Backend* backend_of_counter(std::string_view counter) {
  const auto* found = std::ranges::find_if(kBackends, [&](const Backend* backend) {
    return !backend->counter_prefix.empty() && counter.starts_with(backend->counter_prefix);
  });
  return found == kBackends.end() ? nullptr : *found;
}

Unit counter_unit(std::string_view counter) {
  for (const Backend* backend : kBackends) {
    if (backend->counts_cycles != nullptr && backend->counts_cycles(counter)) return Unit::kCycles;
  }
  return Unit::kCount;
}

Json decode_metadata(const Backend* backend, std::string_view bytes) {
  if (bytes.empty()) return nullptr;
  if (backend != nullptr && backend->decode_metadata != nullptr) {
    if (auto decoded = backend->decode_metadata(bytes)) return *decoded;
  }
  // Parses the bytes as JSON, with or without a trailing NUL. A bare number is not taken as JSON, since
  // binary counters often look like one.
  const std::string_view text = trim(bytes.ends_with('\0') ? bytes.substr(0, bytes.size() - 1) : bytes);
  if (!text.empty() && contains("{[\"", text.substr(0, 1)) && text.find('\0') == std::string_view::npos) {
    if (auto parsed = try_parse_json(text)) return *parsed;
  }
  std::string hex;
  for (const char byte : bytes) hex += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  return {{"hex", hex}};
}

std::vector<Reading> nest_by_name(BackendEvents events,
                                  std::vector<std::string_view> (*parents_of)(std::string_view)) {
  std::unordered_map<std::string_view, std::size_t> positions;
  for (std::size_t i = 0; i < events.size(); ++i) positions.emplace(events[i].name, i);
  std::vector<Reading> readings(events.size());
  for (std::size_t i = 0; i < events.size(); ++i) {
    for (const std::string_view name : parents_of(events[i].name)) {
      if (name == events[i].name) continue;
      if (const auto found = positions.find(name); found != positions.end()) {
        readings[i].parent = found->second;
        break;
      }
    }
  }
  return readings;
}

}  // namespace etinspect
