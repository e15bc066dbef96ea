// Vulkan logs `ETVK_*` phases in the runtime's ticks, and each shader in nanoseconds of the GPU's clock.
// A shader's id changed twice:
//
//   0.3 to 0.5   <shader>_<map key>
//   0.6 to 1.0   <shader>_<dispatch position>, with 24 bytes of work group sizes as metadata
//   1.1 on       JSON, not always valid; it has the map key only after 1.4
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "backends/backend.h"
#include "base/text.h"

namespace etinspect {
namespace vulkan {
namespace {

constexpr std::size_t kWorkGroupBytes = 24;

bool is_phase(std::string_view name) { return name.starts_with("ETVK_"); }
bool is_json_id(std::string_view name) { return name.starts_with('{') && contains(name, "\"dispatch_id\""); }

/// Copies to and from the GPU carry the operator that happened to be built last.
bool is_transfer(std::string_view kernel) {
  return contains(kernel, "nchw_to_") || contains(kernel, "_to_nchw") || kernel.starts_with("Blit_");
}

bool recognizes(BackendEvents events) {
  const auto is_numbered_shader = [](const BackendEvent& event) {
    return all_digits(after_last(event.name, "_"));
  };
  return std::ranges::any_of(
             events,
             [](const BackendEvent& event) { return is_phase(event.name) || is_json_id(event.name); }) ||
         (std::ranges::all_of(events, is_numbered_shader) &&
          std::ranges::any_of(events, [](const BackendEvent& event) {
            return event.metadata.size() == kWorkGroupBytes || is_transfer(event.name);
          }));
}

/// The text of the value after `"key":`. Searching, unlike parsing, survives the ids that are not JSON.
std::string_view field(std::string_view id, std::string_view key, bool last = false) {
  const std::string mark = fmt::format("\"{}\":", key);
  const std::size_t at = last ? id.rfind(mark) : id.find(mark);
  if (at == std::string_view::npos) return {};
  std::string_view value = trim(id.substr(at + mark.size()));
  if (consume(value, "\"")) return before(value, "\"");
  if (value.starts_with('[')) return value.substr(0, value.find(']') + 1);
  return trim(value.substr(0, value.find_first_of(",}")));
}

std::string_view kernel_of(std::string_view id) {
  const std::string_view kernel = field(id, "kernel_name");
  return kernel.empty() ? trim(before(id.substr(1), ",")) : kernel;
}

std::string_view op_of(std::string_view id) {
  return is_json_id(id) && !is_transfer(kernel_of(id)) ? field(id, "name") : std::string_view();
}

void read_shader(const BackendEvent& event, Reading& reading) {
  reading.own_unit = Unit::kNs;
  const bool is_json = is_json_id(event.name);
  reading.label = is_json ? kernel_of(event.name) : "";
  if (is_transfer(is_json ? reading.label : event.name)) {
    reading.remark = Remark::kTransfer;
  } else if (is_json) {
    reading.op = op_of(event.name);
    reading.map_key = field(event.name, "delegate_node_id");
    // The last argument is the output.
    const std::string_view sizes = field(event.name, "sizes", true);
    if (!sizes.empty()) reading.label += fmt::format(" {}", sizes);
  } else if (event.metadata.empty()) {
    reading.map_key = after_last(event.name, "_");
  }
}

std::vector<Reading> read(BackendEvents events) {
  std::vector<Reading> readings =
      nest_by_name(events, [](std::string_view name) -> std::vector<std::string_view> {
        if (is_phase(name)) return {"ETVK_EXECUTE"};
        return {"ETVK_COMPUTE_GRAPH_EXECUTE", "ETVK_EXECUTE"};
      });
  for (std::size_t i = 0; i < events.size(); ++i) {
    readings[i].map_key = "";
    if (!is_phase(events[i].name)) read_shader(events[i], readings[i]);
  }
  return readings;
}

/// Where the shaders name as many operators of a kind as the partition has, they are the same in order.
Alignment align(BackendEvents events, const Partition& partition) {
  std::map<std::string_view, std::map<std::int64_t, std::vector<std::size_t>>> shaders_by_op;
  for (std::size_t i = 0; i < events.size(); ++i) {
    const auto number = parse_number<std::int64_t>(field(events[i].name, "operator_id"));
    if (const std::string_view op = op_of(events[i].name); number && !op.empty())
      shaders_by_op[op][*number].push_back(i);
  }
  std::map<std::string_view, std::vector<NodeId>> nodes_by_op;
  for (const NodeId node : partition.nodes) nodes_by_op[partition.graph.nodes[node].op].push_back(node);
  Alignment alignment{std::vector<Alignment::Match>(events.size())};
  for (const auto& [op, operators] : shaders_by_op) {
    const std::vector<NodeId>& nodes = nodes_by_op[op];
    if (nodes.size() != operators.size()) continue;
    auto node = nodes.begin();
    for (const auto& [number, shaders] : operators) {
      for (const std::size_t shader : shaders) alignment.matches[shader].nodes = {*node};
      ++node;
    }
  }
  return alignment;
}

std::optional<Json> decode(std::string_view bytes) {
  if (bytes.size() != kWorkGroupBytes) return std::nullopt;
  const auto size = [&](std::size_t i) { return load_unaligned<std::uint32_t>(bytes.data() + 4 * i); };
  return Json{{"global_work_group", {size(0), size(1), size(2)}},
              {"local_work_group", {size(3), size(4), size(5)}}};
}

}  // namespace
}  // namespace vulkan

extern const Backend kVulkan{
    .id = "VulkanBackend",
    .recognizes = vulkan::recognizes,
    .read = vulkan::read,
    .align = vulkan::align,
    .decode_metadata = vulkan::decode,
    .profiling_hint = "build the backend, too, with ET_EVENT_TRACER_ENABLED, which turns its query pool on",
};

}  // namespace etinspect
