#include "base/statistics.h"

#include <random>

#include "gate/statistics/mann_whitney.h"
#include "testing/support.h"

namespace etinspect::testing {

TEST_CASE("percentiles interpolate as NumPy's do", "[profile]") {
  const Summary summary = summarize({40, 10, 30, 20});
  CHECK(summary.p10 == close_to(13));
  CHECK(summary.p50 == close_to(25));
  CHECK(summary.p99 == close_to(39.7));
  CHECK(*summary.stddev == close_to(12.909944487358056));
  CHECK(!summarize({1}).stddev);
}

TEST_CASE("selecting gives what sorting does, with any number of ties", "[profile]") {
  std::mt19937 dice(1);
  for (int round = 0; round < 200; ++round) {
    std::vector<double> values(10 * (dice() % 30) + 1);
    const auto distinct = dice() % 50 + 1;
    for (double& value : values) value = static_cast<double>(dice() % distinct);
    const Summary summary = summarize(values);
    std::ranges::sort(values);
    CHECK(summary.p10 == close_to(values[values.size() / 10]));
    CHECK(summary.p50 == close_to(values[values.size() / 2]));
    CHECK(summary.p90 == close_to(values[values.size() / 10 * 9]));
  }
}

// From scipy.stats.mannwhitneyu, with the methods "exact", PermutationMethod (ties) and "asymptotic".
TEST_CASE("p-values equal SciPy's", "[profile]") {
  using Doubles = std::vector<double>;
  const auto p = [](const Doubles& a, const Doubles& b) { return mann_whitney_p(a, b); };
  const auto series = [](int count, int step, int modulus, double shift) {
    Doubles values;
    for (int i = 0; i < count; ++i) values.push_back(i * step % modulus + shift);
    return values;
  };
  CHECK(p({1, 2, 3, 4, 5}, {6, 7, 8, 9, 10}) == close_to(0.007936507936507936));
  CHECK(p({1, 3, 5, 8}, {2, 6, 7, 9, 11, 12}) == close_to(0.17142857142857143));
  CHECK(p({5.1, 4.9, 5.3, 5.0, 5.2, 4.8, 5.6}, {5.4, 5.5, 5.05, 5.7, 5.9, 5.25, 5.8}) ==
        close_to(0.03787878787878788));
  CHECK(p({3}, {1, 2, 4, 5}) == close_to(1.0));
  CHECK(p({1, 2, 2, 3, 3}, {3, 3, 4, 4, 5}) == close_to(0.047619047619047616));
  CHECK(p({1, 2, 2, 2, 3, 3}, {1, 1, 1, 2}) == close_to(0.1619047619047619));
  CHECK(p(series(20, 37, 101, 0), series(20, 53, 101, 20.5)) == close_to(0.04909032518937244));
  CHECK(p(series(200, 37, 23, 0), series(150, 53, 23, 2)) == close_to(0.008672746515014151));
  CHECK(p(Doubles(90, 1), Doubles(90, 1)) == 1);
}

TEST_CASE("the interval leaves out as many ratios as the test allows", "[profile]") {
  const std::vector<double> four = {5, 6, 7, 8};
  CHECK(!change_interval(std::vector<double>{1, 2, 3}, four));
  CHECK(change_interval(std::vector<double>{1, 2, 3, 4}, four));
  // With five a side the critical U is 2, so the interval runs from the third of 25 ratios to the 23rd.
  const auto interval = change_interval(std::vector<double>{100, 101, 102, 103, 104},
                                        std::vector<double>{110, 120, 130, 140, 150});
  CHECK(interval->low == close_to(110.0 / 102 - 1));
  CHECK(interval->high == close_to(150.0 / 102 - 1));
}

}  // namespace etinspect::testing
