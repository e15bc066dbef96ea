#pragma once

#include <map>
#include <optional>
#include <vector>

#include "model/plan.h"
#include "ops/sizes/size_rules.h"

namespace etinspect {

// In `plan`, whatever is known about a run has been filled in: a tensor whose size is known is no longer
// dynamic, and an integer that a kernel computes is there only once it is known.

/// A decoder slices a table from a position, which is data, to that position plus its number of tokens.
/// Neither end is known, but the length is. This holds such distances, by the two integers.
using KnownDistances = std::map<std::pair<SlotId, SlotId>, std::int64_t>;

/// Notes the distance if the kernel adds a known integer to another.
void note_distance(const Plan& plan, const Instruction& kernel, KnownDistances& distances);

/// The shape of each tensor that the kernel writes, in order. Null for one that no rule gives.
std::vector<KnownSizes> kernel_result_sizes(const Plan& plan, const Instruction& kernel,
                                            const KnownDistances& distances);

/// What a kernel that reads a size, or does arithmetic on sizes, returns.
std::optional<std::int64_t> kernel_result_integer(const Plan& plan, const Instruction& kernel);

}  // namespace etinspect
