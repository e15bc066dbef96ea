#include "load/log/runner_stats.h"

#include "base/json.h"
#include "base/text.h"
#include "load/log/log_text.h"

namespace etinspect {
namespace {

/// Replaces `inf` and `nan`, which are not valid JSON, with `null`. The runner prints them as the rate of a
/// prefill or decode that took under a millisecond.
std::string with_null_for_infinity(std::string line) {
  for (const std::string_view word : {":inf", ":nan", ":-nan"}) {
    for (std::size_t at = 0; (at = line.find(word, at)) != std::string::npos;)
      line.replace(at, word.size(), ":null");
  }
  return line;
}

std::optional<Generation::Times> times_in(const Json& stats) {
  // The timestamps' keys end in `_ms`, but their real unit is given by this key.
  const Json& per_second = member(stats, "SCALING_FACTOR_UNITS_PER_SECOND");
  const double milliseconds = per_second.is_null() ? 1 : 1000 / number_in(per_second);
  const auto between = [&](std::string_view start, std::string_view end) {
    return (number_in(member(stats, end)) - number_in(member(stats, start))) * milliseconds;
  };
  const Generation::Times times{between("inference_start_ms", "first_token_ms"),
                                between("inference_start_ms", "prompt_eval_end_ms"),
                                between("prompt_eval_end_ms", "inference_end_ms")};
  for (const double time : {times.first_token_ms, times.prefill_ms, times.decode_ms}) {
    if (!std::isfinite(time) || time < 0) return std::nullopt;
  }
  return times;
}

}  // namespace

std::vector<Generation> read_generations(const Bytes& log) {
  constexpr std::string_view kMark = "PyTorchObserver {";
  const LogText printed(log, {"PyTorchObserver"});
  std::string_view text = printed.view();
  std::vector<Generation> generations;
  for (std::size_t at = 0; (at = text.find(kMark)) != std::string_view::npos;) {
    text.remove_prefix(at + kMark.size() - 1);
    constexpr std::size_t kLongest = 4096;
    const std::optional<Json> stats =
        try_parse_json(with_null_for_infinity(std::string(before(text.substr(0, kLongest), "}")) + "}"));
    if (stats && member(*stats, "prompt_tokens").is_number_unsigned() &&
        member(*stats, "generated_tokens").is_number_unsigned())
      generations.push_back({member(*stats, "prompt_tokens").get<std::size_t>(),
                             member(*stats, "generated_tokens").get<std::size_t>(), times_in(*stats)});
  }
  return generations;
}

}  // namespace etinspect
