#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <random>
#include <set>

#include "base/error.h"
#include "bench/figures.h"
#include "bench/workloads.h"

namespace etinspect::bench {
namespace {

constexpr int kDraws = 1000;

/// The percentage of draws that ended with each status.
using Statuses = std::array<double, 4>;

/// A draw takes different rounds of the recording for the two sides, so that they share no luck.
Statuses draw_gates(const std::string& inspect, const CommandLine& base, const CommandLine& changed,
                    std::size_t dumps) {
  const std::size_t rounds = std::min(base.size(), changed.size());
  if (rounds < 2 * dumps) fail("{} dumps a side need {} recordings of each build", dumps, 2 * dumps);
  std::vector<std::size_t> order(rounds);
  std::iota(order.begin(), order.end(), 0);
  std::mt19937 dice(1);
  Statuses statuses{};
  for (int draw = 0; draw < kDraws; ++draw) {
    std::ranges::shuffle(order, dice);
    CommandLine line = {inspect, "diff", "--warmup", "1", "--fail-above", "5%"};
    for (std::size_t i = 0; i < dumps; ++i)
      line = line + CommandLine{"--base", base[order[i]], "--new", changed[order[dumps + i]]};
    statuses.at(status_of(line)) += 100.0 / kDraws;
  }
  if (statuses[2] > 0) fail("the gate refused recordings beside {}", base.front());
  return statuses;
}

}  // namespace

void measure_gates(const Setting& setting) {
  print_line(
      "\n| Model | Dumps a side | Unchanged: false alarms | undecided | One layer slower: caught | passed | "
      "All slower: caught | passed |\n|---|--:|--:|--:|--:|--:|--:|--:|");
  const std::set<std::filesystem::path> models(std::filesystem::directory_iterator(setting.noisy), {});
  for (const std::filesystem::path& model : models) {
    const CommandLine base = repeats_of(model / "base");
    for (const std::size_t dumps : {5, 7, 10}) {
      const auto against = [&](const char* build) {
        return draw_gates(setting.inspect, base, repeats_of(model / build), dumps);
      };
      const Statuses same = against("base");
      const Statuses one = against("one_layer");
      const Statuses all = against("all_layers");
      print_line(fmt::format("| `{}` | {} | {:.1f}% | {:.1f}% | {:.1f}% | {:.1f}% | {:.1f}% | {:.1f}% |",
                             model.filename().string(), dumps, same[1], same[3], one[1], one[0], all[1],
                             all[0]));
    }
  }
}

}  // namespace etinspect::bench
