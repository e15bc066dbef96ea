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

KernelTensors Plan::tensors_of_kernel(const Instruction& kernel) const {
  const std::span<const SlotId> arguments = kernel.arguments;
  if (arguments.empty()) return {};
  // `map` and `scan` fill in their result with this kernel. Its first argument is the tensor that it writes.
  if (kernel.op.starts_with("executorch_prim.et_copy_index"))
    return {tensors_in(arguments.subspan(1)), tensors_in(arguments.first(1))};
  KernelTensors tensors{tensors_in(arguments.first(arguments.size() - 1)), tensors_in(arguments.last(1))};
  // The results are also listed just before the last argument, as `out` arguments, and are not read there. An
  // in-place kernel has no `out` arguments.
  const bool is_in_place = arguments.size() > 2 && arguments.front() == arguments.back() &&
                           arguments[arguments.size() - 2] != arguments.back();
  if (!is_in_place && tensors.read.size() >= tensors.written.size()) {
    const auto outs = tensors.read.end() - std::ssize(tensors.written);
    if (std::ranges::equal(std::span(outs, tensors.read.end()), tensors.written))
      tensors.read.erase(outs, tensors.read.end());
  }
  return tensors;
}

}  // namespace etinspect
