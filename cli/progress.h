#pragma once

#include <atomic>
#include <condition_variable>
#include <iosfwd>
#include <mutex>
#include <thread>

namespace etinspect {

/// One line on a terminal that says what is going on. It appears only once the work has taken a second.
class Progress {
 public:
  /// Shows nothing if `terminal` is null.
  explicit Progress(std::ostream* terminal);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { stop(); }

  /// `stage` is a literal.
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
