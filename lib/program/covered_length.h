#pragma once

#include <cstdint>
#include <vector>

namespace etinspect {

/// The length of the union of a changing set of ranges. It is a segment tree, so a change takes log time.
class CoveredLength {
 public:
  /// Every range will start and end at one of `edges`.
  explicit CoveredLength(std::vector<std::uint64_t> edges);

  /// `change` is 1 to add a range, and -1 to take away one that was added.
  void add(std::uint64_t start, std::uint64_t end, int change);
  [[nodiscard]] std::uint64_t length() const { return tree_[1].covered; }

 private:
  /// A tree node, for the span between two edges. The children of node i are 2i and 2i + 1,
  /// each with half of its edges.
  struct Stretch {
    /// The ranges that cover all of it, but not all of its parent.
    int ranges = 0;
    std::uint64_t covered = 0;
  };

  void add_under(std::size_t index, std::size_t low, std::size_t high, std::uint64_t start, std::uint64_t end,
                 int change);

  std::vector<std::uint64_t> edges_;
  std::vector<Stretch> tree_;
};

}  // namespace etinspect
