#include "gate/statistics/verdict.h"

#include <cmath>
#include <functional>
#include <map>
#include <numbers>
#include <random>

#include "testing/support.h"

namespace etinspect::testing {
namespace {

/// A test's result in percent: its change and its standard error.
TestResult found_by(Test test, double change, double error) {
  return {{100, 100 + change, error / 100, 6}, test};
}

/// The estimate of seven processes, whose best-case time over all of them changed by `best_case` percent.
Estimate estimate_with(std::vector<TestResult> tests, double best_case) {
  const bool is_paired = tests.front().test == Test::kPaired;
  return {.times = {.base = 100, .changed = 100},
          .best_case = Comparison{.base = 100, .changed = 100 + best_case},
          .is_paired = is_paired,
          .processes = 7,
          .tests = std::move(tests)};
}

/// The standard library's distributions differ between libraries, and these tests must count the same
/// everywhere.
class Dice {
 public:
  double uniform() { return (static_cast<double>(engine_()) + 0.5) / 0x1p32; }
  double normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

 private:
  std::mt19937 engine_{1};
};

/// How many times longer than usual one process takes.
using Machine = std::function<double(Dice&)>;

/// Seven processes of each build of a model with four equal layers, all of them slower by `slowdown` in the
/// new one.
Estimate simulated(const Machine& machine, bool is_paired, double slowdown, Dice& dice) {
  Estimate estimate{.times = {.base = 1, .changed = 1}, .is_paired = is_paired, .processes = 7};
  std::vector<LayerTimes> layers(4);
  std::vector<double> base_latencies(estimate.processes);
  std::vector<double> new_latencies(estimate.processes);
  for (std::size_t i = 0; i < estimate.processes; ++i) {
    const double base_slowness = machine(dice);
    const double new_slowness = is_paired ? base_slowness : machine(dice);
    for (LayerTimes& layer : layers) {
      const double before = layer.base_fastest.emplace_back(base_slowness * (1 + 0.01 * dice.normal()));
      const double after =
          layer.new_fastest.emplace_back(new_slowness * (1 + slowdown) * (1 + 0.01 * dice.normal()));
      base_latencies[i] += layer.base_medians.emplace_back(before);
      new_latencies[i] += before + layer.rises.emplace_back(after - before);
    }
  }
  estimate.best_case = best_case_times(layers);
  add_layer_tests(estimate, layers);
  add_median_test(estimate, base_latencies, new_latencies);
  return estimate;
}

double unsteady_machine(Dice& dice) { return std::exp(0.1 * dice.normal()); }

}  // namespace

TEST_CASE("each rule of a verdict decides its case", "[gate]") {
  using enum Test;
  using enum Verdict;
  struct Case {
    std::string name;
    Estimate estimate;
    Verdict verdict;
    Test decided_by;
    Obstacle obstacle = Obstacle::kNone;
  };
  const TestResult noisy_median = found_by(kMedian, 0, 20);
  const auto separate = [&](double best_case, double error, const TestResult& other) {
    return estimate_with({found_by(kBestCase, best_case, error), other}, best_case);
  };
  const auto paired = [&](double change, double error, double best_case) {
    return estimate_with(
        {found_by(kPaired, change, error), found_by(kBestCase, best_case, error), noisy_median}, best_case);
  };
  const std::vector<Case> cases = {
      {"significant and beyond the threshold", separate(8, 1, noisy_median), kSlower, kBestCase},
      {"significant and well within it", separate(2, 0.1, noisy_median), kSame, kBestCase},
      {"significant and near it", separate(4.5, 1, noisy_median), kInconclusive, kBestCase,
       Obstacle::kUnconfirmedSlowdown},
      {"beyond it and not significant", separate(8, 4, noisy_median), kInconclusive, kBestCase,
       Obstacle::kUnconfirmedSlowdown},
      {"too noisy to see twice the threshold", separate(0, 8, noisy_median), kInconclusive, kBestCase,
       Obstacle::kTooNoisy},
      {"steady medians pass a noisy best case", separate(0, 8, found_by(kMedian, 1, 1)), kSame, kMedian},
      {"noisy medians do not stop a steady best case", separate(0, 1, found_by(kMedian, 30, 20)), kSame,
       kBestCase},
      {"slower medians fail a steady best case", separate(0, 1, found_by(kMedian, 30, 2)), kSlower, kMedian},
      {"suspect medians stop it", separate(0, 1, found_by(kMedian, 30, 8)), kInconclusive, kMedian,
       Obstacle::kUnconfirmedSlowdown},
      {"a slower layer, with the best case up", separate(4, 4, found_by(kLayer, 7, 0.3)), kSlower, kLayer},
      {"the same, with a best case that cannot tell", separate(0, 4, found_by(kLayer, 7, 0.3)), kInconclusive,
       kLayer, Obstacle::kUnconfirmedSlowdown},
      {"the same, where the other layers got faster", separate(-2, 1, found_by(kLayer, 7, 0.3)), kSame,
       kBestCase},
      {"one fast process of the base", estimate_with({found_by(kBestCase, 0, 1), noisy_median}, 6),
       kInconclusive, kBestCase, Obstacle::kBestCaseRose},
      {"a gain", separate(-8, 1, noisy_median), kFaster, kBestCase},
      {"a pair whose fastest runs stayed", paired(8, 1, 0), kSlower, kPaired},
      {"a pair within the threshold", paired(1, 1, 1), kSame, kPaired},
      {"a changed layer in a noisy pair",
       estimate_with({found_by(kPaired, 7, 5), found_by(kLayer, 8, 0.2)}, 0), kSlower, kLayer},
      {"the same, where the sum of all layers cannot tell",
       estimate_with({found_by(kPaired, 3, 3), found_by(kLayer, 8, 0.2)}, 0), kInconclusive, kLayer,
       Obstacle::kUnconfirmedSlowdown},
      {"the same, where the other layers of the pair got faster",
       estimate_with({found_by(kPaired, 0, 1), found_by(kLayer, 8, 0.2)}, 0), kSame, kPaired},
      {"a pair's best case alone passes nothing",
       estimate_with({found_by(kPaired, 0, 9), found_by(kBestCase, 0, 0.1)}, 0), kInconclusive, kPaired,
       Obstacle::kTooNoisy},
  };
  for (const Case& each : cases) {
    INFO(each.name);
    const Decision decision = decide(each.estimate, {.threshold = 0.05});
    CHECK(name_of(decision.verdict) == name_of(each.verdict));
    CHECK(decision.obstacle == each.obstacle);
    REQUIRE(decision.decided_by);
    CHECK(decision.decided_by->test == each.decided_by);
  }
}

TEST_CASE("an inconclusive verdict says how many processes would settle it, if any would", "[gate]") {
  const auto more_for = [](double change, double error) {
    return decide(estimate_with({found_by(Test::kMedian, change, error)}, 0), {}).more_processes;
  };
  // The interval must narrow to about two thirds, which takes a little over twice the processes.
  CHECK(more_for(8, 3.7) == 9U);
  CHECK(!more_for(8, 37));
  CHECK(!more_for(-30, 37));
}

TEST_CASE("a gate needs four processes, unless its runs are exact", "[gate]") {
  Estimate estimate = estimate_with({found_by(Test::kMedian, 100, 0.1)}, 0);
  estimate.times.changed = 200;
  estimate.processes = 3;
  CHECK(decide(estimate, {}).obstacle == Obstacle::kTooFewProcesses);
  CHECK(decide(estimate, {}).more_processes == 4U);
  CHECK(decide(estimate, {.exact = true}).verdict == Verdict::kSlower);
  CHECK(decide(estimate, {.is_gate = false}).verdict == Verdict::kSlower);
  estimate.processes = 4;
  CHECK(decide(estimate, {}).verdict == Verdict::kSlower);
}

TEST_CASE("a change must exceed both the threshold and the allowance", "[gate]") {
  const Estimate noisy = estimate_with({found_by(Test::kMedian, 8, 0.1)}, 0);
  const Estimate exact{.times = {.base = 100, .changed = 108}};
  for (const auto& [estimate, is_exact] : {std::pair{&noisy, false}, {&exact, true}}) {
    CHECK(decide(*estimate, {0.05, 7, is_exact}).verdict == Verdict::kSlower);
    CHECK(decide(*estimate, {0.05, 9, is_exact}).verdict == Verdict::kSame);
    CHECK(decide(*estimate, {0.09, 7, is_exact}).verdict == Verdict::kSame);
  }
}

TEST_CASE("more processes must show a slowdown more clearly, so that asking again adds few alarms",
          "[gate]") {
  Estimate estimate = estimate_with({found_by(Test::kMedian, 8, 2.2)}, 0);
  CHECK(decide(estimate, {}).verdict == Verdict::kSlower);
  estimate.processes = 14;
  CHECK(decide(estimate, {}).verdict == Verdict::kInconclusive);
}

TEST_CASE("an unchanged build seldom fails, whatever the machine and the threshold", "[gate]") {
  constexpr int kDraws = 2000;
  const std::map<std::string, Machine> machines = {
      {"unsteady", unsteady_machine},
      {"mostly slowed by a neighbour", [](Dice& dice) { return dice.uniform() < 0.6 ? 1.4 : 1.0; }},
      {"seldom slowed", [](Dice& dice) { return 1 - 0.08 * std::log(dice.uniform()); }}};
  for (const auto& [name, machine] : machines) {
    for (const bool is_paired : {false, true}) {
      Dice dice;
      int alarms = 0;
      // A higher threshold can only turn an alarm off, so the lowest stands for all.
      for (int i = 0; i < kDraws; ++i)
        alarms +=
            decide(simulated(machine, is_paired, 0, dice), {.threshold = 0.01}).verdict == Verdict::kSlower
                ? 1
                : 0;
      INFO(name << (is_paired ? ", paired" : ""));
      CHECK(alarms <= kDraws * 2 / 100);
    }
  }
}

TEST_CASE("pairs resolve 2% where separate processes say that they cannot", "[gate]") {
  constexpr int kDraws = 100;
  const auto verdicts = [](bool is_paired, double slowdown) {
    Dice dice;
    std::map<Verdict, int> counts;
    for (int i = 0; i < kDraws; ++i)
      ++counts[decide(simulated(unsteady_machine, is_paired, slowdown, dice), {.threshold = 0.01}).verdict];
    return counts;
  };
  CHECK(verdicts(true, 0.02)[Verdict::kSlower] >= 95);
  CHECK(verdicts(true, 0)[Verdict::kSame] >= 90);
  CHECK(verdicts(false, 0.02)[Verdict::kInconclusive] >= 85);
}

TEST_CASE("in a pair, one unsteady layer does not hide another that doubled", "[gate]") {
  constexpr int kDraws = 500;
  const auto failures = [](double rise) {
    Dice dice;
    int failed = 0;
    for (int draw = 0; draw < kDraws; ++draw) {
      Estimate estimate{.times = {.base = 1, .changed = 1}, .is_paired = true, .processes = 7};
      std::vector<LayerTimes> layers = {{"small"}, {"unsteady"}};
      for (std::size_t i = 0; i < estimate.processes; ++i) {
        for (LayerTimes& layer : layers) {
          const bool is_small = layer.key == "small";
          layer.base_fastest.push_back(layer.base_medians.emplace_back(is_small ? 4 : 96));
          layer.rises.push_back(is_small ? rise + 0.1 * dice.normal() : 3 * dice.normal());
          layer.new_fastest.push_back(layer.base_medians.back() + layer.rises.back());
        }
      }
      add_layer_tests(estimate, layers);
      failed += decide(estimate, {.threshold = 0.01}).verdict == Verdict::kSlower ? 1 : 0;
    }
    return failed;
  };
  CHECK(failures(4) >= kDraws * 95 / 100);
  CHECK(failures(0) <= kDraws * 2 / 100);
}

}  // namespace etinspect::testing
