#include "numerics/slices.h"

#include <cmath>

namespace etinspect {

SliceCursor::SliceCursor(const Sizes& sizes, std::optional<std::size_t> axis) {
  if (axis) slices_ = static_cast<std::size_t>(sizes[*axis]);
  for (std::size_t i = axis ? *axis + 1 : 0; i < sizes.size(); ++i)
    stride_ *= static_cast<std::uint64_t>(sizes[i]);
  left_ = stride_;
}

std::vector<ValueRange> slice_ranges(const Operand& operand, std::optional<std::size_t> axis) {
  SliceCursor cursor(operand.tensor.layout().sizes, axis);
  std::vector<ValueRange> ranges(cursor.slices());
  ElementReader reader(operand.tensor);
  for (auto piece = next_values(reader, operand); !piece.empty(); piece = next_values(reader, operand)) {
    for (const double value : piece) {
      ValueRange& range = ranges[cursor.next()];
      if (std::isfinite(value)) range = {std::min(range.min, value), std::max(range.max, value)};
    }
  }
  return ranges;
}

}  // namespace etinspect
