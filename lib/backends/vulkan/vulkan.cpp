// Vulkan logs the stages of a call (`ETVK_*`) in the runtime's ticks, and each shader in nanoseconds of the
// GPU's clock. Its delegate map in an ETRecord holds positions where debug handles should be, so the map is
// never used.
#include <algorithm>

#include "backends/alignment.h"
#include "backends/backend.h"
#include "backends/vulkan/operator_nodes.h"
#include "backends/vulkan/shader_ids.h"
#include "base/text.h"
#include "model/type_text.h"
#include "ops/vulkan_operators.h"

namespace etinspect {
namespace vulkan {
namespace {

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

std::vector<Reading> read(BackendEvents events) {
  std::vector<Reading> readings =
      nest_by_name(events, [](std::string_view name) -> std::vector<std::string_view> {
        if (is_phase(name)) return {"ETVK_EXECUTE"};
        return {"ETVK_COMPUTE_GRAPH_EXECUTE", "ETVK_EXECUTE"};
      });
  const ShaderOperators shaders = operators_of(events);
  for (std::size_t i = 0; i < events.size(); ++i) {
    Reading& reading = readings[i];
    reading.map_key = "";
    reading.is_phase = is_phase(events[i].name);
    if (reading.is_phase) continue;
    reading.own_unit = Unit::kNs;
    reading.device = Device::kGpu;
    reading.label = kernel_of(events[i].name);
    if (is_transfer(events[i].name)) reading.remark = Remark::kTransfer;
    const std::optional<std::size_t> position = shaders.operator_of[i];
    if (!position || !is_json_id(events[i].name)) continue;
    const VulkanOperator& op = shaders.operators[*position];
    reading.op = op.name;
    reading.remark = remark_on(op);
    if (op.result) reading.label += " " + shape_with_bounds(*op.result);
  }
  return readings;
}

bool has_same_sizes(const VulkanOperator& logged, const VulkanOperator& compiled) {
  return (!logged.result || !compiled.result || logged.result->shape == compiled.result->shape) &&
         (!is_heavy(node_op_of_vulkan(logged.name)) ||
          std::ranges::equal(logged.inputs, compiled.inputs, {}, &TensorType::shape, &TensorType::shape));
}

BlobAlignment align_blob(BackendEvents events, const Delegate& delegate) {
  if (!delegate.vulkan) return {};
  const VulkanGraph& blob = *delegate.vulkan;
  const ShaderOperators shaders = operators_of(events);
  const bool has_names = std::ranges::any_of(events, is_json_id, &BackendEvent::name);
  // Leaves out the shaders whose id gives neither a name nor a position, since they could belong to any
  // operator.
  std::vector<std::size_t> known;
  for (std::size_t op = 0; op < shaders.operators.size(); ++op) {
    if (shaders.positions[op] || !shaders.operators[op].name.empty()) known.push_back(op);
  }
  const auto pairing = pair_in_order(known.size(), blob.size(), [&](std::size_t i, std::size_t position) {
    const VulkanOperator& logged = shaders.operators[known[i]];
    if (shaders.positions[known[i]].value_or(position) != position) return false;
    if (has_names) return logged.name == blob[position].name && has_same_sizes(logged, blob[position]);
    return shaders.positions[known[i]] ||
           family_of(logged.name) == family_of(node_op_of_vulkan(blob[position].name));
  });
  if (!pairing) return {.fit = has_names ? BlobAlignment::Fit::kMismatch : BlobAlignment::Fit::kFits};
  Pairing in_blob(shaders.operators.size());
  for (std::size_t i = 0; i < known.size(); ++i) in_blob[known[i]] = (*pairing)[i];
  BlobAlignment alignment{std::vector<BlobKernel>(events.size())};
  for (std::size_t i = 0; i < events.size(); ++i) {
    const std::optional<std::size_t> op = shaders.operator_of[i];
    if (const auto position = op ? in_blob[*op] : std::nullopt) {
      alignment.kernels[i] = {.nodes = {static_cast<std::uint32_t>(*position)},
                              .op = blob[*position].name,
                              .type = blob[*position].result,
                              .remark = remark_on(blob[*position])};
    }
  }
  return alignment;
}

Alignment align_compiled(const Partition& partition, const Delegate& delegate) {
  return delegate.vulkan ? align_operators(*delegate.vulkan, partition) : Alignment();
}

bool may_compile_to(const Partition& partition, const Delegate& delegate) {
  return align_compiled(partition, delegate).fits != false;
}

Alignment align(BackendEvents events, const Partition& partition) {
  ShaderOperators shaders = operators_of(events);
  const bool has_blob = !partition.kernels.empty();
  const Alignment by_operator =
      has_blob ? align_compiled(partition, *partition.blob) : align_operators(shaders.operators, partition);
  Alignment alignment{std::vector<Alignment::Match>(events.size()), by_operator.fits};
  for (std::size_t i = 0; i < events.size(); ++i) {
    std::optional<std::size_t> op = has_blob ? std::nullopt : shaders.operator_of[i];
    if (has_blob && !partition.kernels[i].nodes.empty()) op = partition.kernels[i].nodes.front();
    if (op) alignment.matches[i] = by_operator.matches[*op];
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
    .align_blob = vulkan::align_blob,
    .may_compile_to = vulkan::may_compile_to,
    .align_compiled = vulkan::align_compiled,
    .decode_metadata = vulkan::decode,
    .profiling_hint = "build the backend, too, with ET_EVENT_TRACER_ENABLED, which turns its query pool on",
    .weights_note = "copied to the GPU at load",
};

}  // namespace etinspect
