#pragma once

#include <vector>

#include "model/timings.h"

namespace etinspect {

/// What a console log holds. A session is one start of the runner, which prints at most one dump. A log can
/// hold several sessions.
struct ConsoleLog {
  /// The dumps that were printed as base64, each still with its size prefix, and with the debug buffer, tick
  /// unit and NPU counters printed beside it.
  std::vector<Dump> dumps;
  /// In a log with no dump, as from a runner without the event tracer: each session that printed counters.
  /// Their `bytes` are empty.
  std::vector<Dump> counter_sessions;
  /// True if the log has no dump, but has the heading that Arm's runner prints above its counters.
  bool has_pmu_report = false;
};

ConsoleLog read_console_log(const Bytes& file);

}  // namespace etinspect
