#pragma once

#include <map>
#include <optional>
#include <vector>

#include "model/plan.h"
#include "ops/sizes/size_rules.h"

namespace etinspect {

// Shape inference for one kernel of a .pte.
// These functions expect a `plan` in which the values of one run are filled in as far as they are known: a
// tensor whose shape is known is no longer dynamic, and a computed integer is present only once it is known.

/// The known differences between pairs of integers that are themselves unknown, keyed by (start, end). For
/// example, a decoder takes `table[position : position + tokens]`. The position is data, so neither end is
/// known, but the slice's length is: `tokens`.
using KnownDistances = std::map<std::pair<SlotId, SlotId>, std::int64_t>;

/// If the kernel computes `end = start + n` for a known `n`, stores `n` in `distances` under (start, end).
void note_distance(const Plan& plan, const Instruction& kernel, KnownDistances& distances);

/// The shape of each tensor that the kernel writes, in order. Null for one that no rule gives.
std::vector<KnownSizes> kernel_result_sizes(const Plan& plan, const Instruction& kernel,
                                            const KnownDistances& distances);

/// The integer that a size kernel returns, such as `sym_size` or `executorch_prim.add`. Null if it is
/// unknown.
std::optional<std::int64_t> kernel_result_integer(const Plan& plan, const Instruction& kernel);

}  // namespace etinspect
