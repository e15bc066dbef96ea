#include "gate/statistics/change_estimate.h"

#include <cmath>
#include <vector>

#include "gate/statistics/comparison.h"
#include "gate/statistics/student_t.h"
#include "testing/support.h"

namespace etinspect::testing {

// The expected figures in this file are SciPy's.

TEST_CASE("Student's t has its textbook tails", "[gate]") {
  CHECK(student_quantile(0.025, 1) == Approx(12.706205));
  CHECK(student_quantile(0.025, 2) == Approx(4.302653));
  CHECK(student_quantile(0.005, 6) == Approx(3.707428));
  CHECK(student_quantile(0.1, 13) == Approx(1.350171));
  CHECK(student_quantile(0.025, 1'000'000) == Approx(1.96).epsilon(0.002));
  CHECK(student_tail(3.707428, 6) == Approx(0.005));
  CHECK(student_tail(-1.350171, 13) == Approx(0.9));
}

TEST_CASE("separate processes are compared by Yuen's test on logarithms", "[gate]") {
  const std::vector<double> base = {100, 103, 98, 160, 101, 105, 99};
  const std::vector<double> changed = {108, 104, 111, 106, 80, 109, 113};
  const ChangeEstimate middle = estimate_separate(base, changed, Keep::kMiddle);
  CHECK(middle.degrees_of_freedom == 8);
  CHECK(std::log1p(middle.change()) / middle.standard_error == Approx(2.75995));
  // The slower half may be as slow as it likes.
  const ChangeEstimate fastest = estimate_separate(base, changed, Keep::kFastest);
  const ChangeEstimate disturbed =
      estimate_separate(std::vector<double>{100, 900, 98, 160, 101, 700, 99}, changed, Keep::kFastest);
  CHECK(fastest.base == Approx(std::pow(98.0 * 99 * 100 * 101, 0.25)));
  CHECK(disturbed.base == fastest.base);
  CHECK(disturbed.standard_error == Approx(fastest.standard_error));
}

TEST_CASE("what both builds of a process share cancels in a pair", "[gate]") {
  const std::vector<double> base = {100, 150, 80, 120, 200};
  const std::vector<double> changed = {102, 154, 81, 123, 203};
  const ChangeEstimate paired = estimate_paired(base, changed, Keep::kAll);
  CHECK(paired.p_value() == Approx(0.0009394456));
  CHECK(paired.interval().low == Approx(0.01222803));
  CHECK(paired.interval().high == Approx(0.02746602));
  CHECK(estimate_separate(base, changed, Keep::kAll).p_value() > 0.4);
}

TEST_CASE("figures that are all equal, or zero, give an estimate", "[gate]") {
  const std::vector<double> zeros(4, 0.0);
  const std::vector<double> fives(4, 5.0);
  CHECK(estimate_separate(zeros, zeros, Keep::kAll).interval().high == 0);
  CHECK(estimate_paired(fives, fives, Keep::kAll).p_value() == 0.5);
  CHECK(estimate_separate(zeros, fives, Keep::kAll).p_value() < 1e-9);
}

TEST_CASE("a layer that is slower in whichever build was loaded second shows no change", "[gate]") {
  CHECK(compare_paired_samples({9, 15, 9, 15, 9, 15, 9}, {15, 9, 15, 9, 15, 9, 15}).delta() == 0);
  CHECK(compare_paired_samples({9, 9, 9, 9, 9}, {11, 11, 500, 11, 11}).delta() == 2);
}

}  // namespace etinspect::testing
