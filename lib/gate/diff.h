#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gate/gate.h"
#include "gate/mann_whitney.h"
#include "profile/rollup.h"

namespace etinspect {

struct DiffOptions {
  std::optional<Unit> unit;
  double threshold = 0.05;
  std::optional<Quantity> allowance;
  bool is_gate = false;
  /// For deterministic runs: any difference is real.
  bool exact = false;
  std::optional<std::string> counter;
  std::optional<RollUp> rollup;
};

enum class Verdict { kFaster, kSame, kInconclusive, kSlower };
std::string_view name_of(Verdict verdict);

/// One figure on both sides, in the report's unit. A side without samples has no median.
struct Comparison {
  std::vector<double> base_samples;
  std::vector<double> new_samples;
  std::optional<double> base;
  std::optional<double> changed;
  std::optional<double> p_value;

  /// A missing side counts as 0.
  [[nodiscard]] double delta() const { return changed.value_or(0) - base.value_or(0); }
  /// As a fraction of the base.
  [[nodiscard]] std::optional<double> change() const;
};

struct DiffRow {
  std::string key;
  std::optional<std::string> module;
  std::optional<std::string> op;
  const Frame* source = nullptr;
  Comparison times;
};

/// One method and phase, compared with itself.
struct DiffTotal {
  std::optional<std::string> method;
  std::optional<std::string> phase;
  std::string title;
  Unit unit = Unit::kMs;
  /// Whether a sample is a dump's median rather than a run.
  bool by_dump = false;
  Comparison times;
  std::optional<Interval> interval;
  Verdict verdict = Verdict::kInconclusive;
  /// Largest delta first.
  std::vector<DiffRow> rows;
};

struct Diff {
  Unit unit = Unit::kMs;
  std::vector<DiffTotal> totals;
  /// Each dump's loads, summed. It never gates.
  Comparison load;
  Warnings warnings;
  std::optional<std::string> failed_run;

  [[nodiscard]] const DiffTotal& worst() const;
  [[nodiscard]] Outcome outcome() const;
};

/// With this many dumps a side, each is one sample.
inline constexpr std::size_t kEnoughDumps = 4;

Diff diff(const Profile& base, const Profile& changed, const DiffOptions& options);

}  // namespace etinspect
