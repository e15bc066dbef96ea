// A tap is a value inside an XNNPACK partition that `etinspect-record` made one more output of the delegate
// call, so that the runtime logs it. Taps follow the call's own arguments.
#pragma once

#include <cstddef>
#include <vector>

#include "numerics/values.h"

namespace etinspect {

/// How many of a delegate call's arguments are taps.
std::size_t tap_count(const Plan& plan, const Instruction& call);

/// `arguments` is all that the delegate call `call` logged. The last `taps` are not named yet.
///
/// Gives each tap its node, its quantization, and the order of dimensions that the model's author sees. Then
/// puts taps and outputs in the order in which they were computed, and drops a tap that repeats an output.
void name_taps(std::vector<LinkedValue>& arguments, std::size_t taps, const Block& block, const Row& call);

}  // namespace etinspect
