#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/diagnostics.h"
#include "base/json.h"

namespace etinspect {

/// One of PyTorch 2's `chromium_event` records.
struct CompileEvent {
  enum class Phase { kBegin, kEnd, kInstant };
  Phase phase = Phase::kInstant;
  std::string name;
  /// Wall-clock microseconds.
  double time = 0;
  /// A log has the rank in the record's header line. tlparse's all-ranks file has it as the process id.
  std::int64_t rank = 0;
  std::int64_t thread = 0;
  /// The compile id in the record's header line, which is the only place where older logs have it.
  std::optional<std::string> envelope_id;
  Json args = Json::object();
};

/// The guard that failed, so that a frame had to be compiled again. Only a log has these.
struct RecompileReason {
  std::int64_t rank = 0;
  std::string compile_id;
  std::string text;
};

struct CompileTrace {
  std::string name;
  /// In file order, which is not time order.
  std::vector<CompileEvent> events;
  std::vector<RecompileReason> reasons;
  Diagnostics diagnostics;
};

}  // namespace etinspect
