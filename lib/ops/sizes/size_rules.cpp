#include "ops/sizes/size_rules.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

namespace etinspect {
namespace {

double product_of_sizes(const Sizes& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), 1.0, [](double product, std::int64_t size) {
    return product * static_cast<double>(size);
  });
}

bool has_usable_settings(const Window& window) {
  return std::min({window.size, window.stride, window.dilation}) >= 1 && window.padding >= 0 &&
         std::max({window.size, window.stride, window.dilation, window.padding}) <= kLargestSize;
}

}  // namespace

std::optional<std::size_t> axis_in(std::int64_t axis, std::size_t rank) {
  const auto count = static_cast<std::int64_t>(rank);
  if (axis < -count || axis >= count) return std::nullopt;
  return static_cast<std::size_t>(axis < 0 ? axis + count : axis);
}

bool is_within_bounds(const Sizes& sizes, const Sizes& bounds) {
  return std::ranges::equal(sizes, bounds, [](std::int64_t size, std::int64_t bound) {
    return size >= 0 && size <= std::min(bound, kLargestSize);
  });
}

KnownSizes broadcast_sizes(const Sizes& a, const Sizes& b) {
  Sizes result = a.size() >= b.size() ? a : b;
  const Sizes& shorter = a.size() >= b.size() ? b : a;
  for (std::size_t i = 0; i < shorter.size(); ++i) {
    std::int64_t& size = result[result.size() - shorter.size() + i];
    if (size != shorter[i] && size != 1 && shorter[i] != 1) return std::nullopt;
    if (size == 1) size = shorter[i];
  }
  return result;
}

KnownSizes permuted_sizes(const Sizes& sizes, std::span<const std::int64_t> order) {
  Sizes result;
  for (const std::int64_t each : order) {
    const std::optional<std::size_t> axis = axis_in(each, sizes.size());
    if (!axis) return std::nullopt;
    result.push_back(sizes[*axis]);
  }
  return result;
}

KnownSizes concatenated_sizes(std::span<const Sizes> parts, std::int64_t axis) {
  KnownSizes result;
  for (const Sizes& part : parts) {
    // PyTorch lets an empty vector stand among tensors of any rank.
    if (part == Sizes{0}) continue;
    const std::optional<std::size_t> along = axis_in(axis, part.size());
    if (!along || (result && result->size() != part.size())) return std::nullopt;
    if (result) {
      (*result)[*along] += part[*along];
    } else {
      result = part;
    }
  }
  return result;
}

KnownSizes reshaped_sizes(const Sizes& sizes, Sizes wanted, std::int64_t wildcard) {
  const double elements = product_of_sizes(sizes);
  if (const auto open = std::ranges::find(wanted, wildcard); open != wanted.end()) {
    *open = 1;
    const double rest = std::round(elements / product_of_sizes(wanted));
    if (!(rest >= 0 && rest <= static_cast<double>(kLargestSize))) return std::nullopt;
    *open = static_cast<std::int64_t>(rest);
  }
  if (product_of_sizes(wanted) != elements) return std::nullopt;
  return wanted;
}

KnownSizes reduced_sizes(Sizes sizes, const Sizes& result_bounds) {
  if (sizes.size() != result_bounds.size()) return std::nullopt;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (result_bounds[i] == 1) sizes[i] = 1;
  }
  return sizes;
}

KnownSizes with_last_size_of(Sizes sizes, const Sizes& result_bounds) {
  if (sizes.empty() || result_bounds.empty()) return std::nullopt;
  sizes.back() = result_bounds.back();
  return sizes;
}

KnownSizes matrix_product_sizes(const Sizes& a, const Sizes& b) {
  if (a.size() < 2 || b.size() < 2 || a.back() != b[b.size() - 2]) return std::nullopt;
  KnownSizes result = broadcast_sizes({a.begin(), a.end() - 2}, {b.begin(), b.end() - 2});
  if (result) result->insert(result->end(), {a[a.size() - 2], b.back()});
  return result;
}

std::int64_t Window::places_in(std::int64_t length) const {
  if (!has_usable_settings(*this)) return -1;
  const std::int64_t room = length + padding - dilation * (size - 1) - 1;
  return room < 0 ? -1 : room / stride + 1;
}

std::int64_t Window::spread_over(std::int64_t length) const {
  if (!has_usable_settings(*this)) return -1;
  return (length - 1) * stride - padding + dilation * (size - 1) + 1;
}

}  // namespace etinspect
