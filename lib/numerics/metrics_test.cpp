#include "numerics/metrics.h"

#include "base/numbers.h"
#include "numerics/logits.h"
#include "numerics/tensor_survey.h"
#include "testing/support.h"

namespace etinspect::testing {
namespace {

Tensor doubles(const std::vector<double>& values) {
  return {{DType::kFloat64, {std::ssize(values)}, {1}},
          Bytes(std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double)))};
}

}  // namespace

TEST_CASE("statistics are of the finite elements", "[numerics]") {
  const TensorStats stats = stats_of({doubles({1, kNan, -kInfinity, 5, 3, kInfinity, kNan})});
  CHECK(std::tuple(stats.min, stats.max, stats.mean, stats.nan_count, stats.inf_count) ==
        std::tuple(1, 5, 3, 2U, 2U));
  CHECK(!stats_of({doubles({kNan})}).mean);
}

TEST_CASE("metrics follow their definitions", "[numerics]") {
  const Metrics metrics =
      measure({doubles({3, 5, -kInfinity, kNan})}, {doubles({3, 4, -kInfinity, kNan})}, {.relative = 0.25});
  CHECK(metrics.mse == close_to(0.25));
  CHECK(metrics.l1 == 1);
  CHECK(metrics.snr == close_to(10 * std::log10(25.0)));
  CHECK(metrics.cosine == close_to(29 / (5 * std::sqrt(34.0))));
  CHECK(metrics.within_tolerances);
}

TEST_CASE("no tolerance excuses a lone NaN, an infinity or another shape", "[numerics]") {
  const Tolerances loose{1e9, 1e9};
  CHECK(!measure({doubles({kNan})}, {doubles({1})}, loose).within_tolerances);
  CHECK(!measure({doubles({1})}, {doubles({kInfinity})}, loose).within_tolerances);
  CHECK_THAT(measure({doubles({1, 1})}, {doubles({1})}, loose).problem, says("shape [2]"));
  CHECK(measure({doubles({1.001})}, {doubles({1})}, {.least_snr = 50}).within_tolerances);
}

TEST_CASE("logits are compared position by position, and masked entries count for nothing", "[numerics]") {
  const auto rows = [](const std::vector<double>& values) {
    return Operand{{{DType::kFloat64, {2, 3}, {3, 1}}, doubles(values).storage()}};
  };
  const Operand expected = rows({std::log(3.0), 0, -kInfinity, 1, 2, 3});
  const auto metrics = measure_logits(rows({0, std::log(3.0), -kInfinity, 1001, 1002, 1003}), expected)
                           .value_or(LogitMetrics{});
  CHECK(metrics.top1() == 0.5);
  CHECK(metrics.kl == close_to((0.75 - 0.25) * std::log(3.0) / 2));
  CHECK(!measure_logits(rows({0, 0, 0, 0, kNan, 0}), expected));
}

TEST_CASE("quantized values are dequantized first", "[numerics]") {
  CHECK(measure({Tensor::scalar(DType::kInt8, std::int8_t{-100}), Quantization{0.5, -104}},
                {Tensor::scalar(DType::kFloat32, 2.0F)}, {})
            .max_abs == 0);
}

}  // namespace etinspect::testing
