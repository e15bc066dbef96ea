#include "base/parallel.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace etinspect {

std::size_t worker_count(std::size_t work, std::size_t least) {
  constexpr std::size_t kMost = 8;
  if (work < 2 * least) return 1;
  return std::clamp<std::size_t>(std::thread::hardware_concurrency(), 1, std::min(kMost, work / least));
}

void parallel_for(std::size_t count, std::size_t workers, const std::function<void(std::size_t)>& task) {
  std::atomic<std::size_t> next = 1;
  std::mutex mutex;
  std::size_t failed_at = count;
  std::exception_ptr failure;
  const auto work = [&](std::size_t first) {
    for (std::size_t index = first; index < count; index = next++) {
      try {
        task(index);
      } catch (...) {
        next = count;
        const std::lock_guard lock(mutex);
        if (index < failed_at) {
          failed_at = index;
          failure = std::current_exception();
        }
      }
    }
  };
  std::vector<std::thread> threads;
  try {
    while (threads.size() + 1 < std::min(workers, count)) threads.emplace_back([&] { work(next++); });
  } catch (const std::system_error&) {
    // Out of threads: those that did start, and this one, do all the work.
  }
  work(0);
  for (std::thread& thread : threads) thread.join();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace etinspect
