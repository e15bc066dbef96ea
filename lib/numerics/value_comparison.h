#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/outcome.h"
#include "numerics/logits.h"
#include "numerics/pairing/pairing.h"

namespace etinspect {

/// Without a gate, a value has diverged below this signal-to-noise ratio, in dB.
inline constexpr double kDivergedBelow = 60;
/// The SNR that quantizing to eight bits leaves, in dB. A layer whose inputs are exact is held to this, so
/// that the first quantization on each path does not count as a loss.
inline constexpr double kEightBitSnr = 40;
/// A smaller drop, in dB, is what any quantized layer may lose.
inline constexpr double kNotableDrop = 6;
/// Doubles round at about 320 dB, so an SNR beyond this is as good as exact.
inline constexpr double kSnrCap = 400;

struct ValueGates {
  /// For every value.
  Tolerances tolerances;
  /// For each result.
  std::optional<double> least_cosine;
  /// For all results together: the share of positions at which both sides choose the same class.
  std::optional<double> least_top1;

  [[nodiscard]] bool any() const { return tolerances.is_gate() || least_cosine || least_top1; }
};

struct ComparedValue {
  const Pairing::Pair* pair = nullptr;
  Metrics metrics;
  std::optional<LogitMetrics> logits;
  /// Whether the value can fail a gate or be blamed. False if nothing reads it, or if the
  /// sides had different inputs.
  bool counts = true;
  /// Null if no gate applies to it.
  std::optional<bool> passed;
  /// The nodes between this value and the compared values that it was computed from, in graph order. Any new
  /// error comes from one of them.
  std::vector<const Node*> covers;
  /// Of the compared values that it was computed from, the one with the lowest level.
  const ComparedValue* worst_source = nullptr;
  /// How many dB of level those nodes lose. Null where there are no inner values to tell that from.
  std::optional<double> snr_drop;

  /// `metrics.level`, clamped to ±`kSnrCap`. A value with another shape, or a NaN on
  /// one side, has the lowest.
  [[nodiscard]] double level() const;
  [[nodiscard]] bool has_exact_inputs() const {
    return worst_source == nullptr || worst_source->level() > kDivergedBelow;
  }
  /// False for a small drop, and for one that still leaves as much as eight bits give.
  [[nodiscard]] bool has_notable_loss() const { return snr_drop >= kNotableDrop && level() < kEightBitSnr; }
};

/// It points into itself and into its pairing, so it is never copied.
struct ValueComparison {
  const Pairing* pairing = nullptr;
  ValueGates gates;
  std::vector<ComparedValue> values;
  const ComparedValue* first_divergence = nullptr;
  /// The value with the largest drop, if any has one above 0.
  const ComparedValue* worst_layer = nullptr;
  /// The result with the lowest SNR.
  const ComparedValue* worst_result = nullptr;
  /// Summed over the results that are scores. `kl` is the mean over their positions.
  LogitMetrics logits;
  /// Describes the first result that has a constant slice; empty if none has.
  std::string constant_slice;
  Diagnostics diagnostics;
  /// Why a gate cannot pass even if no value fails; empty if it can.
  std::string undecided;

  [[nodiscard]] bool has_too_few_top1() const;
  [[nodiscard]] Outcome outcome() const;
};

ValueComparison compare_values(const Pairing& pairing, const ValueGates& gates);

}  // namespace etinspect
