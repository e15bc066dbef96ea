#include "load/runner_stats.h"

#include "base/json.h"
#include "base/text.h"
#include "load/log/log_text.h"

namespace etinspect {

std::vector<Generation> read_generations(const Bytes& log) {
  constexpr std::string_view kMark = "PyTorchObserver {";
  const LogText printed(log, {"PyTorchObserver"});
  std::string_view text = printed.view();
  std::vector<Generation> generations;
  for (std::size_t at = 0; (at = text.find(kMark)) != std::string_view::npos;) {
    text.remove_prefix(at + kMark.size() - 1);
    constexpr std::size_t kLongest = 4096;
    const std::optional<Json> stats =
        try_parse_json(std::string(before(text.substr(0, kLongest), "}")) + "}");
    if (stats && member(*stats, "prompt_tokens").is_number_unsigned() &&
        member(*stats, "generated_tokens").is_number_unsigned())
      generations.push_back({member(*stats, "prompt_tokens").get<std::size_t>(),
                             member(*stats, "generated_tokens").get<std::size_t>()});
  }
  return generations;
}

}  // namespace etinspect
