#include "gate/statistics/evidence.h"

#include <algorithm>
#include <cmath>

#include "base/lists.h"
#include "base/statistics.h"

namespace etinspect {
namespace {

using TimesOfLayer = std::vector<double> LayerTimes::*;

double fastest_of(const std::vector<double>& times) { return times.empty() ? 0 : std::ranges::min(times); }

std::vector<double> sum_per_process(std::span<const LayerTimes> layers, TimesOfLayer times,
                                    std::size_t processes) {
  std::vector<double> sums(processes);
  for (const LayerTimes& layer : layers) {
    for (std::size_t i = 0; i < (layer.*times).size(); ++i) sums[i] += (layer.*times)[i];
  }
  return sums;
}

/// A layer that both builds have, and its median time over the processes of both.
struct SharedLayer {
  const LayerTimes* times = nullptr;
  double usual = 0;
};

/// For each process, how many times longer than usual the unchanged layers took. Which layers are unchanged
/// is not known, so this is the median of all layers' factors, weighted by their usual times. For example, if
/// layers with 80% of the time took 1.1 times as long and the rest twice as long, the factor is 1.1.
std::vector<double> slowness_per_process(std::span<const SharedLayer> layers, TimesOfLayer times,
                                         std::size_t processes) {
  std::vector<double> factors(processes);
  for (std::size_t i = 0; i < processes; ++i) {
    factors[i] = weighted_median(mapped(layers, [&](const SharedLayer& layer) {
      return std::pair((layer.times->*times)[i] / layer.usual, layer.usual);
    }));
  }
  return factors;
}

std::vector<double> at_usual_speed(std::vector<double> times, const std::vector<double>& slowness) {
  times.resize(slowness.size());
  for (std::size_t i = 0; i < times.size(); ++i)
    times[i] = slowness[i] > 0 ? times[i] / slowness[i] : times[i];
  return times;
}

/// Adds the `kLayer` test, and finds the layer that contributes most to its change.
void add_test_at_equal_speed(Estimate& estimate, std::span<const LayerTimes> layers) {
  std::vector<SharedLayer> shared;
  double shared_time = 0;
  double all_time = 0;
  for (const LayerTimes& layer : layers) {
    const double time = fastest_of(layer.base_fastest) + fastest_of(layer.new_fastest);
    all_time += time;
    if (layer.base_fastest.empty() || layer.new_fastest.empty()) continue;
    // Take the usual time from both builds, so that the measure of speed favours neither.
    std::vector<double> pooled = layer.base_fastest;
    append(pooled, layer.new_fastest);
    if (const double usual = median(std::move(pooled)); usual > 0) {
      shared.push_back({&layer, usual});
      shared_time += time;
    }
  }
  // Skip the test unless the shared layers have most of the time. Builds that were lowered differently share
  // too few layers to measure the machine's speed.
  if (shared_time <= all_time / 2) return;
  const std::size_t processes = estimate.processes;
  const std::vector<double> base_slowness =
      slowness_per_process(shared, &LayerTimes::base_fastest, processes);
  const std::vector<double> new_slowness = slowness_per_process(shared, &LayerTimes::new_fastest, processes);
  const ChangeEstimate whole = estimate_separate(
      at_usual_speed(sum_per_process(layers, &LayerTimes::base_fastest, processes), base_slowness),
      at_usual_speed(sum_per_process(layers, &LayerTimes::new_fastest, processes), new_slowness),
      Keep::kMiddle);
  estimate.tests.push_back({whole, Test::kLayer});
  double most = 0;
  for (const LayerTimes& layer : layers) {
    const double was = median(at_usual_speed(layer.base_fastest, base_slowness));
    const double now = median(at_usual_speed(layer.new_fastest, new_slowness));
    const double moved = whole.change() < 0 ? was - now : now - was;
    if (moved <= most) continue;
    most = moved;
    estimate.leading_layer = {layer.key, was > 0 ? std::optional(now / was - 1) : std::nullopt};
  }
}

std::vector<double> with_rises(std::vector<double> times, const std::vector<double>& rises) {
  for (std::size_t i = 0; i < times.size(); ++i) times[i] += rises[i];
  return times;
}

/// A layer whose weights do not fit in the cache can vary by a fifth between the two builds of one process.
/// That hides a small slowdown in the sum of all layers, even if the layer that causes it has doubled.
void add_test_of_changed_layers(Estimate& estimate, std::span<const LayerTimes> layers,
                                const std::vector<double>& base_sums) {
  const auto time_of = [](const LayerTimes& layer) {
    return mean(layer.base_medians) + std::max(mean(layer.rises), 0.0);
  };
  const double whole = sum_of(layers, time_of);
  const double level = level_for_processes(kChangedLayerLevel, estimate.processes);
  const double direction = estimate.tests.front().change() < 0 ? -1 : 1;
  std::vector<double> new_sums = base_sums;
  double most = 0;
  for (const LayerTimes& layer : layers) {
    const ChangeEstimate own =
        estimate_paired(layer.base_medians, with_rises(layer.base_medians, layer.rises), Keep::kAll);
    // The layers share the level by their time, so that a model with many has no more false alarms.
    if (own.p_value() * whole >= level * time_of(layer)) continue;
    new_sums = with_rises(std::move(new_sums), layer.rises);
    if (const double moved = direction * mean(layer.rises); moved > most) {
      most = moved;
      estimate.leading_layer = {layer.key,
                                layer.base_fastest.empty() ? std::nullopt : std::optional(own.change())};
    }
  }
  estimate.tests.push_back({estimate_paired(base_sums, new_sums, Keep::kAll), Test::kLayer});
}

}  // namespace

double level_for_processes(double level, std::size_t processes) {
  const double batches = static_cast<double>(processes) / static_cast<double>(kAdvisedProcesses);
  return level / std::max(batches * batches, 1.0);
}

const TestResult* Estimate::result_of(Test test) const {
  const auto found = std::ranges::find(tests, test, &TestResult::test);
  return found == tests.end() ? nullptr : &*found;
}

Comparison best_case_times(std::span<const LayerTimes> layers) {
  return {.base = sum_of(layers, [](const LayerTimes& layer) { return fastest_of(layer.base_fastest); }),
          .changed = sum_of(layers, [](const LayerTimes& layer) { return fastest_of(layer.new_fastest); })};
}

void add_layer_tests(Estimate& estimate, std::span<const LayerTimes> layers) {
  const auto sums = [&](TimesOfLayer times) { return sum_per_process(layers, times, estimate.processes); };
  if (!estimate.is_paired) {
    estimate.tests.push_back(
        {estimate_separate(sums(&LayerTimes::base_fastest), sums(&LayerTimes::new_fastest), Keep::kFastest),
         Test::kBestCase});
    add_test_at_equal_speed(estimate, layers);
    return;
  }
  const std::vector<double> base = sums(&LayerTimes::base_medians);
  const std::vector<double> changed = with_rises(base, sums(&LayerTimes::rises));
  estimate.tests.push_back({estimate_paired(base, changed, Keep::kAll), Test::kPaired});
  estimate.tests.push_back(
      {estimate_paired(sums(&LayerTimes::base_fastest), sums(&LayerTimes::new_fastest), Keep::kAll),
       Test::kBestCase});
  add_test_of_changed_layers(estimate, layers, base);
}

void add_median_test(Estimate& estimate, std::span<const double> base, std::span<const double> changed) {
  if (base.size() < 2 || changed.size() < 2) return;
  // Trim the mean even for pairs: a stall slows whole runs, so some processes are outliers.
  estimate.tests.push_back({estimate.is_paired ? estimate_paired(base, changed, Keep::kMiddle)
                                               : estimate_separate(base, changed, Keep::kMiddle),
                            Test::kMedian});
}

}  // namespace etinspect
