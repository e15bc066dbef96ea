#pragma once

#include <cstddef>
#include <functional>

namespace etinspect {

/// Statistics over fewer samples take less time than starting a thread.
inline constexpr std::size_t kSamplesWorthAThread = 20'000;

/// How many threads are worth starting for `work` items, when one thread should get at least `least`.
std::size_t worker_count(std::size_t work, std::size_t least);

/// Calls `task(0)` to `task(count - 1)` on `workers` threads. The calling thread is one of them, and runs
/// task 0. If several tasks throw, the lowest index's error is rethrown, so that the outcome does not depend
/// on timing.
void parallel_for(std::size_t count, std::size_t workers, const std::function<void(std::size_t)>& task);

}  // namespace etinspect
