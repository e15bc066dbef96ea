#include "load/log/pmu_counters.h"

#include <fmt/format.h>

#include <cmath>
#include <cstdint>

#include "base/text.h"

namespace etinspect {

std::optional<std::pair<std::string, Counter>> parse_pmu_counter(std::string_view text, bool may_run_on) {
  const std::size_t colon = text.find(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const std::string_view name = trim(text.substr(0, colon));
  if (name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string_view::npos)
    return std::nullopt;
  std::string_view figures = trim(text.substr(colon + 1));
  const std::string_view digits = figures.substr(0, figures.find_first_not_of("0123456789"));
  const auto total = parse_number<std::uint64_t>(digits);
  // In "60[wdt] fed", the 60 is only the start of the number.
  const bool is_whole = may_run_on || contains(" \t(,;", figures.substr(digits.size(), 1));
  figures = trim(figures.substr(digits.size()));
  if (!total || !is_whole || figures.starts_with('x') || figures.starts_with('.')) return std::nullopt;
  Counter counter{static_cast<double>(*total)};
  if (consume(figures, "(") && contains(figures, "inference")) {
    const auto mean = parse_number<double>(trim(before(figures, "per")));
    if (mean && std::isfinite(*mean)) counter.per_inference = mean;
  }
  return std::pair(std::string(name), counter);
}

void name_pmu_events(std::string_view text, std::map<std::string, Counter>& counters) {
  if (!trim(after_last(before(text, "["), "Events:")).empty() || !contains(text, "]")) return;
  int index = 0;
  for (const std::string_view name : split(after_last(before(text, "]"), "["), ',')) {
    const auto numbered = counters.find(fmt::format("ethosu_pmu_cntr{}", index++));
    if (numbered != counters.end()) counters[std::string(trim(name))] = numbered->second;
  }
}

}  // namespace etinspect
