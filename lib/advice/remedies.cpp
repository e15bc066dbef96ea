#include "advice/remedies.h"

#include <algorithm>
#include <array>

namespace etinspect::advice {

const Remedies& remedies_for(const std::optional<std::string>& backend) {
  static const Remedies kAny;
  static const std::array kKnown = {
      kXnnpackRemedies,
      Remedies{.backend = "VulkanBackend",
               .how_to_ask = "read the `[Vulkan Partitioner] Due to` lines that an export logs",
               .for_layout_changes = "Each tensor that enters or leaves the GPU is repacked. Pass fewer and "
                                     "smaller ones, and keep the model in one partition."},
      Remedies{.backend = "CoreMLBackend",
               .for_cpu_layers =
                   "The Neural Engine computes in float16, so see that generate_compile_specs has "
                   "compute_precision=ct.precision.FLOAT16 and compute_unit=ct.ComputeUnit.ALL. If "
                   "it has, try fixed shapes, or other operators for these layers."},
      Remedies{.backend = "QnnBackend", .how_to_ask = "read the line that an export logs for each operator"},
  };
  const auto found = std::ranges::find(kKnown, backend.value_or(""), &Remedies::backend);
  return found == kKnown.end() ? kAny : *found;
}

Family family_of_unlinked(const Work& layer) {
  const auto by_name = remedies_for(layer.backend()).family_by_name;
  const bool is_open = !layer.location().is_linked() && layer.main_row().blob_nodes.empty();
  return is_open && by_name != nullptr ? by_name(layer.main_row().event->name) : Family::kUnknown;
}

}  // namespace etinspect::advice
