#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "time/groups.h"

namespace etinspect {

/// One phase of a language model.
struct PhaseRate {
  const Group* group = nullptr;
  /// Null for a prefill whose prompts' sizes are not known.
  std::optional<std::size_t> tokens;
  /// Of all its runs.
  double ticks = 0;

  /// Null also where ticks are no time.
  [[nodiscard]] std::optional<double> tokens_per_second(const Timebase& timebase) const;
};

/// How a decode step slows as the context fills: a sequence's last tenth against its first.
struct Growth {
  const Group* group = nullptr;
  double change = 0;
  /// The operator that grew most, and by how many ticks a step.
  std::string op;
  double op_ticks = 0;
  /// The median length of the sequences.
  std::size_t steps = 0;
};

struct TokenAnalysis {
  /// In the order of the groups; empty if there is no prefill and no decode.
  std::vector<PhaseRate> phases;
  std::size_t prompts = 0;
  /// Why the prompts' sizes are not known, and what to do; empty if they are.
  std::string why_uncounted;
  /// Those that the selection did not cut.
  std::size_t whole_prompts = 0;
  /// In ticks: the median over the whole prompts.
  std::optional<double> time_to_first_token;
  /// Null without a sequence of ten steps.
  std::optional<Growth> growth;
  /// For each decode run, how many tokens came before it: in its context where the prompts' sizes are known,
  /// else in its own sequence.
  std::map<const Run*, std::size_t> positions;
};

TokenAnalysis analyze_tokens(const Profile& profile, const std::vector<Group>& groups);

/// Whether the group's runs are a language model's, with prefill and decode pooled.
bool pools_phases(const Profile& profile, const Group& group);

}  // namespace etinspect
