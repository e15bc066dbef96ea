// A slice is all the elements that have one index along an axis, such as one channel of an image.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/numbers.h"
#include "numerics/metrics.h"

namespace etinspect {

/// Tells which slice each element is in, as elements are read in row-major order.
class SliceCursor {
 public:
  /// Without an axis, the whole tensor is one slice.
  SliceCursor(const Sizes& sizes, std::optional<std::size_t> axis);

  [[nodiscard]] std::size_t slices() const { return slices_; }

  /// The slice of the next element.
  std::size_t next() {
    if (left_-- == 0) {
      left_ = stride_ - 1;
      if (++slice_ == slices_) slice_ = 0;
    }
    return slice_;
  }

 private:
  std::size_t slices_ = 1;
  /// How many elements in a row are in one slice, and how many of those are still to come.
  std::uint64_t stride_ = 1;
  std::uint64_t left_ = 0;
  std::size_t slice_ = 0;
};

/// Of the finite elements. With none, `min` is above `max`.
struct ValueRange {
  double min = kInfinity;
  double max = -kInfinity;

  /// The largest magnitude.
  [[nodiscard]] double peak() const { return std::max({-min, max, 0.0}); }
};

std::vector<ValueRange> slice_ranges(const Operand& operand, std::optional<std::size_t> axis);

}  // namespace etinspect
