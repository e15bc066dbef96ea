#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/recording.h"
#include "model/timings.h"

namespace etinspect {

inline constexpr std::string_view kPrefill = "prefill";
inline constexpr std::string_view kDecode = "decode";

/// Where a profile's phases come from, the most reliable first.
enum class PhaseSource {
  /// The `requests` of a recording.json.
  kRecorded,
  /// --phase, --tokens, a runner's log, `prompt_chunks`, or a method for each phase.
  kGiven,
  /// Guessed from how long each run took.
  kGuessed,
};

inline std::string_view name_of(PhaseSource source) {
  return source == PhaseSource::kRecorded ? "recorded" : source == PhaseSource::kGiven ? "given" : "guessed";
}

/// One inference, as a part of a request.
struct RequestCall {
  const Run* run = nullptr;
  std::optional<std::string> method;
  std::optional<std::string> phase;
  /// What the recording.json says about it, if anything.
  const RecordedCall* recorded = nullptr;
  /// How many tokens the call took. Null if unknown, and for a helper method such as an embedding, whose
  /// tokens are counted in the decoder's call.
  std::optional<std::size_t> tokens;
  /// Its position among the profile's runs. Null if the selection left it out, or if it failed.
  std::optional<std::size_t> selected;
};

/// The inferences that answered one user: a prompt, with any encoder before it, and its decode steps.
struct ServedRequest {
  std::uint32_t dump = 0;
  std::vector<RequestCall> calls;
  /// The position of the first decode call; the number of calls if there is none.
  std::size_t first_step = 0;
  /// The method that took the prompt's tokens, and their number. The number can be known where that of each
  /// call is not.
  std::optional<std::string> prompt_method;
  std::optional<std::size_t> prompt_tokens;
  /// Why `prompt_tokens` is not known, and what to do about it.
  std::string why_uncounted;
  /// Whether a recording or a runner's log states the number of steps.
  bool has_stated_steps = false;
  /// The dump holds only some chunks of the prompt.
  bool lacks_chunks = false;

  /// The calls before the first decode step. Empty for a request without prefill or decode.
  [[nodiscard]] std::span<const RequestCall> prompt_calls() const;
  /// Whether all the prompt's calls are in the dump, and selected.
  [[nodiscard]] bool has_whole_prompt() const;
  /// Whether the prompt is only partly counted: some of one method's prompt calls are selected, and others
  /// are unselected or missing from the dump.
  [[nodiscard]] bool has_cut_prompt() const;
};

}  // namespace etinspect
