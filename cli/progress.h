#pragma once

#include <atomic>
#include <condition_variable>
#include <iosfwd>
#include <mutex>
#include <thread>

namespace etinspect {

/// A line on the terminal that names the current stage, such as reading. It appears only once the work has
/// taken a second.
class Progress {
 public:
  /// Shows nothing if `terminal` is null.
  explicit Progress(std::ostream* terminal);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { stop(); }

  /// `stage` must be a string literal, since another thread reads it later.
  void begin(const char* stage);
  void advance_to(double fraction) { fraction_.store(fraction, std::memory_order_relaxed); }
  /// Erases the line. Call it before anything else is written to the terminal.
  void stop();

 private:
  void show(std::ostream& terminal);

  std::atomic<const char*> stage_ = "reading";
  std::atomic<double> fraction_ = 0;
  std::mutex mutex_;
  std::condition_variable wake_;
  bool stopped_ = false;
  std::thread thread_;
};

}  // namespace etinspect
