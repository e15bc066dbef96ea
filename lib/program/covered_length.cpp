#include "program/covered_length.h"

#include <algorithm>

namespace etinspect {

CoveredLength::CoveredLength(std::vector<std::uint64_t> edges) : edges_(std::move(edges)) {
  std::ranges::sort(edges_);
  edges_.erase(std::unique(edges_.begin(), edges_.end()), edges_.end());
  tree_.resize(4 * edges_.size() + 2);
}

void CoveredLength::add(std::uint64_t start, std::uint64_t end, int change) {
  if (start < end) add_under(1, 0, edges_.size() - 1, start, end, change);
}

void CoveredLength::add_under(std::size_t index, std::size_t low, std::size_t high, std::uint64_t start,
                              std::uint64_t end, int change) {
  if (end <= edges_[low] || edges_[high] <= start) return;
  Stretch& stretch = tree_[index];
  if (start <= edges_[low] && edges_[high] <= end) {
    stretch.ranges += change;
  } else {
    const std::size_t middle = (low + high) / 2;
    add_under(2 * index, low, middle, start, end, change);
    add_under(2 * index + 1, middle, high, start, end, change);
  }
  if (stretch.ranges > 0) {
    stretch.covered = edges_[high] - edges_[low];
  } else {
    stretch.covered = high - low == 1 ? 0 : tree_[2 * index].covered + tree_[2 * index + 1].covered;
  }
}

}  // namespace etinspect
