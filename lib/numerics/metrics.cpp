#include "numerics/metrics.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/numbers.h"
#include "base/text.h"
#include "model/type_text.h"

namespace etinspect {
namespace {

Metrics unmeasurable(std::string problem) { return {kNan, kNan, kNan, kNan, kNan, std::move(problem)}; }

}  // namespace

std::span<double> next_values(ElementReader& reader, const Operand& operand) {
  const std::span<double> values = reader.next();
  if (const auto& quantization = operand.quantization) {
    for (double& value : values) value = (value - quantization->zero_point) * quantization->scale;
  }
  return values;
}

Metrics measure(const Operand& actual, const Operand& expected, const Tolerances& tolerances) {
  const Sizes& sizes = actual.tensor.layout().sizes;
  const Sizes& expected_sizes = expected.tensor.layout().sizes;
  if (sizes != expected_sizes) {
    return unmeasurable(fmt::format("shape {} where {} is expected", shape_text({sizes.begin(), sizes.end()}),
                                    shape_text({expected_sizes.begin(), expected_sizes.end()})));
  }
  const double absolute = tolerances.absolute.value_or(0);
  const double relative = tolerances.relative.value_or(0);
  Metrics metrics;
  double squared_error = 0, signal = 0, own_power = 0, product = 0, count = 0;
  std::uint64_t lone_nans = 0;
  bool all_close = true;
  ElementReader actual_reader(actual.tensor);
  ElementReader expected_reader(expected.tensor);
  for (;;) {
    const std::span<double> values = next_values(actual_reader, actual);
    const std::span<double> wanted = next_values(expected_reader, expected);
    if (values.size() != wanted.size()) return unmeasurable("only one side is complex");
    if (values.empty()) break;
    count += static_cast<double>(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double error = std::abs(values[i] - wanted[i]);
      if (std::isnan(error)) {
        lone_nans += std::isnan(values[i]) != std::isnan(wanted[i]) ? 1 : 0;
        metrics.shared_nans += std::isnan(values[i]) && std::isnan(wanted[i]) ? 1 : 0;
        continue;
      }
      squared_error += error * error;
      metrics.l1 += error;
      metrics.max_abs = std::max(metrics.max_abs, error);
      all_close &= error <= absolute + relative * std::abs(wanted[i]) && error < kInfinity;
      signal += wanted[i] * wanted[i];
      own_power += values[i] * values[i];
      product += values[i] * wanted[i];
    }
  }
  if (lone_nans > 0)
    return unmeasurable(fmt::format("NaN on one side only, in {}", counted(lone_nans, "element")));
  metrics.mse = count == 0 ? 0 : squared_error / count;
  metrics.snr = squared_error == 0          ? kInfinity
                : std::isinf(squared_error) ? -kInfinity
                                            : 10 * std::log10(signal / squared_error);
  metrics.cosine =
      squared_error == 0 ? 1 : std::clamp(product / (std::sqrt(signal) * std::sqrt(own_power)), -1.0, 1.0);
  metrics.within_tolerances = (all_close || (!tolerances.absolute && !tolerances.relative)) &&
                              metrics.snr >= tolerances.least_snr.value_or(-kInfinity);
  return metrics;
}

}  // namespace etinspect
