#include "bench/figures.h"

#include <fmt/format.h>

#include <iostream>

#include "base/text.h"

namespace etinspect::bench {

CommandLine operator+(CommandLine first, const CommandLine& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string cost_text(const Cost& cost) {
  const std::string time =
      cost.seconds < 1 ? fmt::format("{:.3g} ms", cost.seconds * 1e3) : fmt::format("{:.3g} s", cost.seconds);
  return fmt::format("{}, {} MB", time, with_thousands(cost.megabytes));
}

void print_line(std::string_view line) { std::cout << line << '\n' << std::flush; }

void print_ratio(std::string_view work, const CommandLine& ours, std::string_view other_name,
                 const CommandLine& other, int rounds) {
  const std::vector<Cost> costs = side_by_side({ours, other}, rounds);
  print_line(fmt::format("| {} | {} | {}: {} | {:.2f} times the time |", work, cost_text(costs[0]),
                         other_name, cost_text(costs[1]), costs[0].seconds / costs[1].seconds));
}

std::string growth(const CommandLine& small, const CommandLine& large) {
  const std::vector<Cost> costs = side_by_side({small, large}, 7);
  return fmt::format("{:.1f}", costs[1].seconds / costs[0].seconds);
}

}  // namespace etinspect::bench
