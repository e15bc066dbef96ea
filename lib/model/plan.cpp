#include "model/plan.h"

#include <algorithm>
#include <span>

namespace etinspect {

std::vector<SlotId> Plan::tensors_in(std::span<const SlotId> ids) const {
  std::vector<SlotId> tensors;
  const auto is_tensor = [&](SlotId id) { return tensor(id) != nullptr; };
  for (const SlotId id : ids) {
    if (is_tensor(id)) tensors.push_back(id);
    if (const auto* list = std::get_if<std::vector<SlotId>>(&values[id]))
      std::ranges::copy_if(*list, std::back_inserter(tensors), is_tensor);
  }
  return tensors;
}

}  // namespace etinspect
