#pragma once

#include <vector>

#include "model/timings.h"

namespace etinspect {

/// What a console log says about the program's sessions.
struct ConsoleLog {
  /// The dumps that were printed as base64, each still with its size prefix, and with the debug buffer, tick
  /// unit and NPU counters printed beside it.
  std::vector<Dump> dumps;
  /// In a log with no dump, as from a runner without the event tracer: each session that printed counters.
  /// Their `bytes` are empty.
  std::vector<Dump> counter_sessions;
  /// Arm's runner printed the heading of its counters.
  bool has_pmu_report = false;
};

ConsoleLog read_console_log(const Bytes& file);

}  // namespace etinspect
