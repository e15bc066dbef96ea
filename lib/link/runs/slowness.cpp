#include "link/runs/slowness.h"

#include <algorithm>
#include <map>
#include <optional>
#include <unordered_map>

#include "base/lists.h"
#include "base/statistics.h"

namespace etinspect {
namespace {

/// A kernel's time as a multiple of its usual time, and that usual time as its weight.
using KernelRatio = std::pair<double, double>;

/// The lower quartile is used as a decode step's time. Unlike the median, it is still one when most runs are
/// chunks of a prompt.
double lower_quartile(std::vector<double> values) {
  const auto quartile = values.begin() + static_cast<std::ptrdiff_t>((values.size() - 1) / 4);
  std::ranges::nth_element(values, quartile);
  return *quartile;
}

/// The weighted median of the ratios, without the kernel that slowed down by the most time. A stall in a
/// kernel that holds most of the time would otherwise move the median. The kernel is kept if the others hold
/// under a tenth of the time, as in a model that is one delegate call.
double ratio_without_stall(std::vector<KernelRatio> ratios) {
  constexpr double kLeastShareOfOthers = 0.1;
  const double of_all = weighted_median(ratios);
  const double weight = sum_of(ratios, &KernelRatio::second);
  const auto worst = std::ranges::max_element(
      ratios, {}, [](const KernelRatio& each) { return (each.first - 1) * each.second; });
  if (ratios.size() < 3 || weight - worst->second < kLeastShareOfOthers * weight) return of_all;
  ratios.erase(worst);
  return std::min(of_all, weighted_median(std::move(ratios)));
}

/// What the run spent in Method::execute outside its instructions.
double ticks_in_runtime(const Run& run, const Calls& ran) {
  const auto ticks = [&](std::optional<std::size_t> column) {
    return column ? static_cast<double>(ran.layout.columns[*column].ticks[run.row]) : 0;
  };
  return ticks(ran.execute) -
         sum_of(ran.by_instruction, [&](const auto& entry) { return ticks(entry.second.event); });
}

/// A decode step's ticks in a sample of the kernels, and in the runtime between all of them.
struct UsualStep {
  std::unordered_map<EventId, double> kernels;
  double runtime = 0;
};

UsualStep usual_step(const std::vector<const Run*>& runs, const std::vector<Calls>& calls) {
  // A backend can log other kernels for a prompt, so the commonest layout sets what is usual.
  std::map<std::uint32_t, std::vector<const Run*>> by_layout;
  for (const Run* run : runs) by_layout[run->layout].push_back(run);
  const auto commonest =
      std::ranges::max_element(by_layout, {}, [](const auto& entry) { return entry.second.size(); });
  const std::vector<const Run*>& members = commonest->second;
  const Calls& common = calls[commonest->first];
  // Samples the kernels, since one or two hundred give the same answer as thousands. The stride is odd, so
  // that it is unlikely to pick the same kernel of every layer.
  constexpr std::size_t kSampledKernels = 64;
  const std::size_t stride = common.by_instruction.size() / kSampledKernels / 4 * 2 + 1;
  UsualStep step;
  std::size_t seen = 0;
  for (const auto& [id, call] : common.by_instruction) {
    if (!call.event || seen++ % stride != 0) continue;
    const Column& column = common.layout.columns[*call.event];
    const double usual = lower_quartile(
        mapped(members, [&](const Run* run) { return static_cast<double>(column.ticks[run->row]); }));
    if (usual > 0) step.kernels[column.event] = usual;
  }
  constexpr std::size_t kSampledRuns = 16;
  std::vector<double> in_runtime;
  for (std::size_t i = 0; i < members.size(); i += members.size() / kSampledRuns + 1)
    in_runtime.push_back(ticks_in_runtime(*members[i], common));
  step.runtime = lower_quartile(std::move(in_runtime));
  return step;
}

double slowness_of_run(const Run& run, const Calls& ran, const std::vector<const Column*>& sampled,
                       const UsualStep& step) {
  if (sampled.empty()) return 1;
  const std::vector<KernelRatio> ratios = mapped(sampled, [&](const Column* column) {
    const double usual = step.kernels.at(column->event);
    return KernelRatio(static_cast<double>(column->ticks[run.row]) / usual, usual);
  });
  const double slowness = ratio_without_stall(ratios);
  if (slowness < 2 || step.runtime <= 0) return slowness;
  // If the runtime's overhead and the least affected kernels slowed down nearly as much, the machine was
  // slow, and the run counts as a normal step.
  constexpr double kNearlyAsSlow = 0.75;
  const double of_machine = std::min(ticks_in_runtime(run, ran) / step.runtime,
                                     lower_quartile(mapped(ratios, &KernelRatio::first)));
  return of_machine > kNearlyAsSlow * slowness ? 1 : slowness;
}

}  // namespace

std::vector<double> slowness_of(const std::vector<const Run*>& runs, const std::vector<Calls>& calls) {
  const UsualStep step = usual_step(runs, calls);
  std::map<std::uint32_t, std::vector<const Column*>> sampled;
  return mapped(runs, [&](const Run* run) {
    const Calls& ran = calls[run->layout];
    const auto [columns, is_new] = sampled.try_emplace(run->layout);
    if (is_new)
      columns->second = pointers_to(
          ran.layout.columns, [&](const Column& column) { return step.kernels.contains(column.event); });
    return slowness_of_run(*run, ran, columns->second, step);
  });
}

}  // namespace etinspect
