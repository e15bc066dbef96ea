#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "time/growth.h"

namespace etinspect {

/// One method in one phase of a language model. Times are in ticks.
struct PhaseRate {
  std::optional<std::string> method;
  std::string phase;
  /// Null where there is only a runner's log.
  const Group* group = nullptr;
  /// False for a helper method that runs in the phase but is not counted in tokens, such as an encoder or an
  /// embedding.
  bool takes_tokens = true;
  /// The tokens of all its runs. Null if it takes no tokens, or for a prefill whose prompts' sizes are not
  /// known.
  std::optional<std::size_t> tokens;
  /// The sum of its runs' latencies.
  double ticks = 0;
  /// For decode, one over the median step. For prefill, the median over the prompts.
  std::optional<double> tokens_per_tick;

  /// Null if `tokens_per_tick` is, or if ticks cannot be converted to time.
  [[nodiscard]] std::optional<double> tokens_per_second(const Timebase& timebase) const;
};

struct TokenAnalysis {
  /// In the order of the groups; empty if there is no prefill and no decode.
  std::vector<PhaseRate> phases;
  std::size_t prompts = 0;
  /// Why the prompts' sizes are not known, and what to do; empty if they are.
  std::string why_uncounted;
  /// Each prompt's time to first token: the ticks of all the calls before its first decode step. A prompt
  /// counts only if all those calls are selected.
  std::vector<double> first_token_waits;
  std::optional<Growth> growth;
  /// For each decode run, how many tokens came before it: in its context where the prompts' sizes are known,
  /// else in its own sequence.
  std::map<const Run*, std::size_t> positions;

  /// The median of `first_token_waits`.
  [[nodiscard]] std::optional<double> time_to_first_token() const;
};

TokenAnalysis analyze_tokens(const Profile& profile, const std::vector<Group>& groups);

/// From the lines of a runner's log that have times, with no dump. Ticks are milliseconds.
TokenAnalysis analyze_runner_lines(const std::vector<Generation>& generations);

/// Whether the group's runs are a language model's, with prefill and decode pooled.
bool pools_phases(const Profile& profile, const Group& group);

}  // namespace etinspect
