#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace etinspect {

/// Something odd but usable. Scripts match on these codes, so they are never renamed.
namespace warning {
inline constexpr std::string_view kRecordMismatch = "record-mismatch";
inline constexpr std::string_view kProgramMismatch = "program-mismatch";
inline constexpr std::string_view kDataMismatch = "data-mismatch";
inline constexpr std::string_view kPartialRecord = "partial-record";
inline constexpr std::string_view kKernelMismatch = "kernel-mismatch";
inline constexpr std::string_view kAmbiguousMethod = "ambiguous-method";
inline constexpr std::string_view kMixedMethods = "mixed-methods";
inline constexpr std::string_view kSteppedRun = "stepped-run";
inline constexpr std::string_view kLostRuns = "lost-runs";
inline constexpr std::string_view kDoubtfulBuffer = "doubtful-buffer";
inline constexpr std::string_view kCutLog = "cut-log";
inline constexpr std::string_view kLateGraph = "late-graph";
inline constexpr std::string_view kOldRecord = "old-record";
inline constexpr std::string_view kDeadClock = "dead-clock";
inline constexpr std::string_view kBackwardClock = "backward-clock";
inline constexpr std::string_view kIncompleteRun = "incomplete-run";
inline constexpr std::string_view kEmptyRuns = "empty-runs";
inline constexpr std::string_view kNoOperatorEvents = "no-operator-events";
inline constexpr std::string_view kOverlappingEvents = "overlapping-events";
inline constexpr std::string_view kFewDumps = "few-dumps";
inline constexpr std::string_view kUnpairedMethod = "unpaired-method";
inline constexpr std::string_view kCpuTicksOnly = "cpu-ticks-only";
inline constexpr std::string_view kLoggedValues = "logged-values";
inline constexpr std::string_view kDifferentInputs = "different-inputs";
inline constexpr std::string_view kUnpairedSpan = "unpaired-span";
inline constexpr std::string_view kDamagedTrace = "damaged-trace";
inline constexpr std::string_view kUnlikeRecordings = "unlike-recordings";

inline constexpr std::array kAll = {kUnlikeRecordings,  kRecordMismatch,  kPartialRecord,   kKernelMismatch,
                                    kAmbiguousMethod,   kLateGraph,       kOldRecord,       kDeadClock,
                                    kBackwardClock,     kIncompleteRun,   kEmptyRuns,       kNoOperatorEvents,
                                    kOverlappingEvents, kFewDumps,        kUnpairedMethod,  kCpuTicksOnly,
                                    kLoggedValues,      kDifferentInputs, kUnpairedSpan,    kDamagedTrace,
                                    kMixedMethods,      kSteppedRun,      kProgramMismatch, kCutLog,
                                    kLostRuns,          kDoubtfulBuffer,  kDataMismatch};
}  // namespace warning

/// Remarks on sound input, which never trip --strict. These codes are never renamed either.
namespace note_code {
inline constexpr std::string_view kDisturbedRuns = "disturbed-runs";
inline constexpr std::string_view kConstantCalls = "constant-calls";
inline constexpr std::string_view kUnlabelledPhases = "unlabelled-phases";
inline constexpr std::string_view kFewProcesses = "few-processes";
inline constexpr std::string_view kOtherConditions = "other-conditions";
inline constexpr std::string_view kGuessedPhases = "guessed-phases";
}  // namespace note_code

struct Warning {
  std::string_view code;
  std::string message;
};

class Warnings {
 public:
  /// Keeps the first few distinct messages of a code, so that a thousand dumps give no thousand lines.
  void add(std::string_view code, std::string message);
  void add_all(const Warnings& others);
  [[nodiscard]] const Warning* find(std::string_view code) const;
  [[nodiscard]] const std::vector<Warning>& all() const { return warnings_; }

 private:
  std::vector<Warning> warnings_;
};

}  // namespace etinspect
