#include "model/workload.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/lists.h"
#include "base/text.h"

namespace etinspect {
namespace {

/// A dump may end anywhere in its recording's list of requests, so the fractions need only be close.
bool is_same_mix(const Workload::Mix& first, const Workload::Mix& second) {
  constexpr double kMostApart = 0.2;
  return std::ranges::equal(first, second, [](const auto& a, const auto& b) {
    return a.first == b.first && std::abs(a.second - b.second) <= kMostApart;
  });
}

std::string mix_text(const Workload::Mix& mix) {
  constexpr std::size_t kListed = 3;
  if (mix.size() == 1) return mix.begin()->first;
  return first_few(
      mapped(mix,
             [](const auto& entry) { return fmt::format("{} in {:.0f}%", entry.first, 100 * entry.second); }),
      kListed);
}

}  // namespace

std::vector<WorkloadDifference> differences_between(const Workload& first, const Workload& second) {
  using In = WorkloadDifference::In;
  std::vector<WorkloadDifference> differences;
  const auto add = [&](In in, std::string_view what, const auto& one, const auto& other) {
    differences.push_back({in, fmt::format("{} ({} against {})", what, one, other)});
  };
  const auto compare_condition = [&](In in, std::string_view what, auto condition) {
    const auto& one = first.conditions.*condition;
    const auto& other = second.conditions.*condition;
    if (one && other && one != other) add(in, what, *one, *other);
  };
  const auto compare_mixes = [&](In in, std::string_view what, auto mixes) {
    for (const auto& [key, mix] : first.*mixes) {
      const auto other = (second.*mixes).find(key);
      if (other != (second.*mixes).end() && !is_same_mix(mix, other->second))
        add(in, fmt::format("{} of {}", what, key.empty() ? "a request" : key), mix_text(mix),
            mix_text(other->second));
    }
  };
  compare_condition(In::kThreads, "threads", &Conditions::threads);
  compare_mixes(In::kSize, "the input shapes", &Workload::shapes);
  compare_mixes(In::kSize, "the tokens", &Workload::tokens);
  compare_condition(In::kMachine, "the machine", &Conditions::machine);
  compare_condition(In::kVersion, "ExecuTorch's version", &Conditions::executorch);
  return differences;
}

}  // namespace etinspect
