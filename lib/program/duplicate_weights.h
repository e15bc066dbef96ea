#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/program.h"

namespace etinspect {

/// Weights that the file stores apart, though their bytes are the same.
struct DuplicateWeights {
  /// At least two, in the order of the file.
  std::vector<WeightId> copies;
  /// What storing one copy would save.
  std::uint64_t wasted_bytes = 0;
};

/// Most wasted first. Reads a few bytes of the weights that share a size, and all of those that also share
/// these.
std::vector<DuplicateWeights> find_duplicate_weights(const Program& program);
std::uint64_t wasted_bytes(std::span<const DuplicateWeights> duplicates);

}  // namespace etinspect
