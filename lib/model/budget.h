// The contents of a budget file: a list of limits, such as a maximum p90 latency or a maximum file size.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "base/units.h"

namespace etinspect {

enum class Measure { kLatency, kLoad, kModule, kOp, kBackend, kCounter, kTokens, kSize, kMemory, kCount };

inline constexpr std::array<std::string_view, 10> kMeasureNames = {
    "latency", "load", "module", "op", "backend", "counter", "tokens", "size", "memory", "count"};

/// Whether the measure is a part of an inference's time, and so has a share of the latency.
inline bool has_share(Measure measure) {
  return measure == Measure::kModule || measure == Measure::kOp || measure == Measure::kBackend;
}
/// Whether the measure is read from the .pte alone, without an ETDump.
inline bool is_static(Measure measure) {
  return measure == Measure::kSize || measure == Measure::kMemory || measure == Measure::kCount;
}

inline std::string_view name_of(Measure measure) {
  return kMeasureNames.at(static_cast<std::size_t>(measure));
}

struct Rule {
  Measure measure = Measure::kLatency;
  /// For latency and load, a statistic such as "p90". Otherwise the name of what is limited, such as a
  /// module.
  std::string subject;
  /// The statistic of a module, op or backend rule, such as "p90"; empty if not given.
  std::string statistic;
  /// The percentile that `subject` or `statistic` names: 0.9 for "p90". Null for the mean.
  std::optional<double> percentile;
  bool is_maximum = true;
  Quantity limit;
  std::string limit_text;
  std::optional<std::string> method;
  std::optional<std::string> phase;
  /// Such as "budget.json: line 4", for messages.
  std::string place;
};

using Budget = std::vector<Rule>;

}  // namespace etinspect
