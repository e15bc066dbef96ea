// Tells prompt runs from decode steps when one method does both. There is one function for each level of
// information, from a runner's exact token counts down to nothing but the times.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "model/timings.h"

namespace etinspect {

enum class RunRole { kStartsPrompt, kContinuesPrompt, kStep };

// `slowness` has a figure for each run: how many times as long as a decode step it took.

/// From a runner's counts of tokens, which also find a prompt that was fed one token at a time. Empty if no
/// size of chunk makes the counts add up to the runs, or if the times contradict them.
std::vector<RunRole> roles_from_counts(const std::vector<Generation>& generations,
                                       std::span<const double> slowness);

/// For equal generations, each a prompt of `chunks` calls and the same unknown number of steps.
std::vector<RunRole> roles_of_equal_generations(std::size_t chunks, std::span<const double> slowness);

/// The first run starts a prompt, and so does any that is far slower than the steps just before it. A prompt
/// has `chunks` calls; for 0, it lasts while the runs stay slow.
std::vector<RunRole> roles_from_times(std::size_t chunks, std::span<const double> slowness);

/// Whether the second run took a whole chunk of the prompt, as the first did.
bool starts_with_two_chunks(std::span<const double> slowness);

}  // namespace etinspect
