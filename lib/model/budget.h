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

/// Whether it is about a part of an inference's time.
inline bool has_share(Measure measure) {
  return measure == Measure::kModule || measure == Measure::kOp || measure == Measure::kBackend;
}
/// Whether the program alone gives it.
inline bool is_static(Measure measure) {
  return measure == Measure::kSize || measure == Measure::kMemory || measure == Measure::kCount;
}

inline std::string_view name_of(Measure measure) {
  return kMeasureNames.at(static_cast<std::size_t>(measure));
}

struct Rule {
  Measure measure = Measure::kLatency;
  /// A statistic such as "p90" for latency and load, else a name.
  std::string subject;
  /// As typed, for a module, an op or a backend; empty if not given.
  std::string statistic;
  /// Of either statistic, as a fraction; null for the mean.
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
