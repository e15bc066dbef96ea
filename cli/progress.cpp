#include "cli/progress.h"

#include <fmt/format.h>

#include <chrono>
#include <ostream>

namespace etinspect {

Progress::Progress(std::ostream* terminal) {
  if (terminal == nullptr) return;
  // Otherwise each write would flush standard output, which the main thread may be using.
  terminal->tie(nullptr);
  thread_ = std::thread([this, terminal] { show(*terminal); });
}

void Progress::begin(const char* stage) {
  stage_ = stage;
  fraction_ = 0;
}

void Progress::stop() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void Progress::show(std::ostream& terminal) {
  using namespace std::chrono_literals;
  constexpr std::string_view kEraseLine = "\r\x1b[K";
  const auto start = std::chrono::steady_clock::now();
  std::unique_lock lock(mutex_);
  if (wake_.wait_for(lock, 1s, [&] { return stopped_; })) return;
  do {
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    const double fraction = fraction_;
    terminal << fmt::format("{}inspect: {}{} ({:.0f} s)", kEraseLine, stage_.load(),
                            fraction > 0 ? fmt::format(" {:.0f}%", fraction * 100) : "", elapsed.count())
             << std::flush;
  } while (!wake_.wait_for(lock, 200ms, [&] { return stopped_; }));
  terminal << kEraseLine << std::flush;
}

}  // namespace etinspect
