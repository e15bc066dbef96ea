#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/program.h"

namespace etinspect {

/// Weights that the file stores more than once. A Core ML weight file counts as one weight, and is listed
/// even if only some of its tensors are duplicates.
struct DuplicateWeights {
  /// At least two, in the order of the file.
  std::vector<WeightId> copies;
  /// What storing one copy would save.
  std::uint64_t wasted_bytes = 0;
};

/// How much of a weight of some megabytes is compared. Reading all of it can take longer than a whole report.
enum class WeightReading { kWhole, kSamples };
inline constexpr std::uint64_t kSampledWeightBytes = 1 << 20;

/// Most wasted first. Only weights of equal size are read, and only their first bytes unless those are equal
/// too.
std::vector<DuplicateWeights> find_duplicate_weights(const Program& program,
                                                     WeightReading reading = WeightReading::kWhole);
std::uint64_t wasted_bytes(std::span<const DuplicateWeights> duplicates);

}  // namespace etinspect
