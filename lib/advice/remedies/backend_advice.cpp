#include "advice/remedies/backend_advice.h"

#include <algorithm>
#include <array>

namespace etinspect::advice {

const BackendAdvice& advice_for(std::string_view backend) {
  static const BackendAdvice kAny;
  static const std::array kKnown = {
      kXnnpackAdvice,
      BackendAdvice{.backend = "VulkanBackend",
                    .how_to_ask = RemedyId::kTryVulkanLog,
                    .for_layout_changes =
                        [](const Subject&, const Pieces&) {
                          return Diagnosis{"", RemedyId::kTryFewerGpuTransfers};
                        }},
      BackendAdvice{.backend = "CoreMLBackend", .for_cpu_layers = RemedyId::kTryNeuralEngine},
      BackendAdvice{.backend = "QnnBackend", .how_to_ask = RemedyId::kTryQnnLog},
  };
  const auto found = std::ranges::find(kKnown, backend, &BackendAdvice::backend);
  return found == kKnown.end() ? kAny : *found;
}

Family family_of_unlinked(const Piece& layer) {
  const auto by_name = advice_for(layer.backend).family_by_name;
  const bool is_open = !layer.location->is_linked() && layer.work->main_row().blob_nodes.empty();
  return is_open && by_name != nullptr ? by_name(layer.name) : Family::kUnknown;
}

}  // namespace etinspect::advice
