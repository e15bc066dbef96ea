// How a result's shape follows from its operands', for the rules that kernels and XNNPACK's nodes share.
// Each gives null where the operands do not fit it, and the result then stays at its upper bound.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "model/tensor.h"

namespace etinspect {

using KnownSizes = std::optional<Sizes>;

/// A position in `0..rank`, counted from the end if `axis` is negative.
std::optional<std::size_t> axis_in(std::int64_t axis, std::size_t rank);

/// Whether `sizes` has the rank of `bounds`, and no size is negative or above its bound.
bool is_within_bounds(const Sizes& sizes, const Sizes& bounds);

KnownSizes broadcast_sizes(const Sizes& a, const Sizes& b);
KnownSizes permuted_sizes(const Sizes& sizes, std::span<const std::int64_t> order);
KnownSizes concatenated_sizes(std::span<const Sizes> parts, std::int64_t axis);

/// `wanted` with its one size that equals `wildcard` set so that it holds the elements of `sizes`.
KnownSizes reshaped_sizes(const Sizes& sizes, Sizes wanted, std::int64_t wildcard);

/// For a reduction that keeps its axes: 1 where the result's bound is 1, and the operand's size elsewhere.
KnownSizes reduced_sizes(Sizes sizes, const Sizes& result_bounds);

/// `sizes` with the last size of `result_bounds`, as a linear layer gives.
KnownSizes with_last_size_of(Sizes sizes, const Sizes& result_bounds);

/// Of `a` times `b`, whose leading axes are batches.
KnownSizes matrix_product_sizes(const Sizes& a, const Sizes& b);

/// One axis of a convolution or a pooling.
struct Window {
  std::int64_t size = 1;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  /// On both sides together.
  std::int64_t padding = 0;

  /// How many positions the window takes along an axis of `length`, which is the output's length. Negative if
  /// the window does not fit.
  [[nodiscard]] std::int64_t places_in(std::int64_t length) const;
  /// The length that a transposed convolution makes of `length`, before its extra padding.
  [[nodiscard]] std::int64_t spread_over(std::int64_t length) const;
};

/// The largest size or setting that the rules take. A product of two cannot overflow.
inline constexpr std::int64_t kLargestSize = INT32_MAX;

}  // namespace etinspect
