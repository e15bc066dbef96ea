// Everything odd about an input is a diagnostic. Warnings, notes, and a gate's reasons for not passing are
// all diagnostics, and diagnostic_kinds.h says which each code is.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace etinspect {

enum class Severity {
  /// Goes to standard error, and is an error under --strict.
  kWarning,
  /// A remark about input that is valid.
  kNote,
  /// Shown only by the gates that it stops from passing.
  kGateOnly,
};

/// What a diagnostic does to a gate (a pass/fail check, such as a budget), from the mildest to the most
/// severe.
enum class GateEffect { kNone, kUndecided, kFailed, kUnusable };

/// What a gate's verdict rests on, as a set of the bits in `gate_basis`. A budget for the size of a file does
/// not rest on the clock, so a broken clock is no reason to refuse it.
using GateBasis = std::uint32_t;

namespace gate_basis {
/// The ETDumps, the ETRecord and the .pte come from one model and one workload.
inline constexpr GateBasis kMatchingFiles = 1U << 0;
inline constexpr GateBasis kRunningClock = 1U << 1;
/// No inference is missing from the recording.
inline constexpr GateBasis kInferences = 1U << 2;
/// The runtime's times for the inferences are right, and times of different methods are not pooled.
inline constexpr GateBasis kTimes = 1U << 3;
/// The selection of runs left out no method entirely.
inline constexpr GateBasis kEveryMethod = 1U << 4;
/// The selection of runs left out neither prefill nor decode entirely. A latency budget needs this, but a
/// budget for one module does not.
inline constexpr GateBasis kEveryPhase = 1U << 5;
/// The logged tensor values can be trusted.
inline constexpr GateBasis kValues = 1U << 6;
/// A .ptd is the program's own, so that its weights count in the sizes.
inline constexpr GateBasis kWeights = 1U << 7;

inline constexpr GateBasis kAnything = ~GateBasis{0};
/// `kCounters` is the basis of a gate on a console log's counters. `kAllTimes` is that of a gate on the
/// latency of everything that ran.
inline constexpr GateBasis kCounters = kMatchingFiles | kInferences;
inline constexpr GateBasis kAllTimes = kCounters | kRunningClock | kTimes | kEveryMethod | kEveryPhase;
}  // namespace gate_basis

/// `effect` applies to the gates whose basis has any of the bits of `undermines`.
struct EffectOnGates {
  GateEffect effect = GateEffect::kNone;
  GateBasis undermines = 0;
};

struct DiagnosticKind {
  /// Scripts match on it, so it is never renamed.
  std::string_view code;
  Severity severity = Severity::kWarning;
  EffectOnGates on_gate;
  std::string_view meaning;
  std::string_view remedy;
};

struct Diagnostic {
  const DiagnosticKind* kind = nullptr;
  std::string message;
};

class Diagnostics {
 public:
  /// Keeps the first few distinct messages of a kind, so that a thousand dumps do not give a thousand lines.
  void add(const DiagnosticKind& kind, std::string message);
  void add_all(const Diagnostics& others);

  [[nodiscard]] bool has(const DiagnosticKind& kind) const;
  [[nodiscard]] const std::vector<Diagnostic>& all() const { return list_; }
  [[nodiscard]] std::vector<Diagnostic> of(Severity severity) const;

 private:
  std::vector<Diagnostic> list_;
};

/// For a code that was read from a file. Null if there is no such kind.
const DiagnosticKind* find_diagnostic_kind(std::string_view code);
/// The codes of all warnings, which are the values that --ignore-warning accepts.
std::vector<std::string_view> warning_codes();

}  // namespace etinspect
