#include "numerics/constant_slice.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "base/text.h"
#include "numerics/slices.h"

namespace etinspect {
namespace {

/// Whether slices are large enough that a constant one is no accident. A few quantized numbers can be equal
/// by chance, and that gets likelier with more slices.
bool is_beyond_chance(std::uint64_t slices, std::uint64_t elements_each) {
  constexpr std::uint64_t kFewSlices = 16;
  return elements_each >= (slices <= kFewSlices ? 4 : 8);
}

std::string index_text(std::size_t rank, std::optional<std::size_t> axis, std::size_t position) {
  std::vector<std::string> parts(rank, ":");
  if (axis) parts[*axis] = std::to_string(position);
  return "[" + join(parts, ", ") + "]";
}

std::optional<ConstantSlice> constant_slice_along(const Operand& actual, const Operand& expected,
                                                  std::optional<std::size_t> axis) {
  const std::vector<ValueRange> ours = slice_ranges(actual, axis);
  const auto is_constant = [](const ValueRange& range) { return range.min == range.max; };
  if (std::ranges::none_of(ours, is_constant)) return std::nullopt;
  const std::vector<ValueRange> theirs = slice_ranges(expected, axis);
  // An expected range up to this is only float32 rounding error, so it counts as constant too.
  const double noise =
      std::numeric_limits<float>::epsilon() * std::ranges::max(theirs, {}, &ValueRange::peak).peak();
  std::optional<ConstantSlice> found;
  for (std::size_t i = 0; i < ours.size(); ++i) {
    if (!is_constant(ours[i]) || theirs[i].max - theirs[i].min <= noise) continue;
    if (!found) {
      found = ConstantSlice{index_text(actual.tensor.layout().sizes.size(), axis, i), ours[i].min,
                            theirs[i].min, theirs[i].max};
    }
    ++found->count;
  }
  return found;
}

}  // namespace

std::optional<ConstantSlice> find_constant_slice(const Operand& actual, const Operand& expected) {
  const TensorLayout& layout = actual.tensor.layout();
  const std::uint64_t count = actual.tensor.count();
  if (is_complex(layout.dtype) || !is_beyond_chance(1, count)) return std::nullopt;
  std::optional<ConstantSlice> found = constant_slice_along(actual, expected, std::nullopt);
  for (std::size_t axis = 0; axis < layout.sizes.size() && !found; ++axis) {
    const auto slices = static_cast<std::uint64_t>(layout.sizes[axis]);
    if (slices > 1 && is_beyond_chance(slices, count / slices))
      found = constant_slice_along(actual, expected, axis);
  }
  return found;
}

}  // namespace etinspect
