#include "numerics/metrics.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/numbers.h"
#include "base/statistics.h"
#include "base/text.h"
#include "model/type_text.h"
#include "numerics/slices.h"

namespace etinspect {
namespace {

Metrics unmeasurable(std::string problem) { return {kNan, kNan, kNan, kNan, kNan, kNan, std::move(problem)}; }

/// Sums of squares.
struct Power {
  double signal = 0;
  double noise = 0;

  [[nodiscard]] double snr() const {
    return noise == 0 ? kInfinity : std::isinf(noise) ? -kInfinity : 10 * std::log10(signal / noise);
  }
};

/// Whether there are several channels, each with enough elements for a meaningful SNR.
bool has_usable_channels(const Tensor& tensor, std::optional<std::size_t> axis) {
  constexpr std::uint64_t kFewestElements = 8;
  if (!axis || is_complex(tensor.layout().dtype)) return false;
  const auto channels = static_cast<std::uint64_t>(tensor.layout().sizes[*axis]);
  return channels > 1 && tensor.count() >= kFewestElements * channels;
}

/// The median SNR of the channels, without those that should be all zeros, which have no SNR.
double median_snr(const std::vector<Power>& channels) {
  // Stands in for an infinite SNR, with which the median's interpolation would give NaN.
  constexpr double kExact = 1e6;
  std::vector<double> ratios;
  for (const Power& channel : channels) {
    if (channel.signal > 0) ratios.push_back(std::clamp(channel.snr(), -kExact, kExact));
  }
  return ratios.empty() ? kInfinity : median(std::move(ratios));
}

}  // namespace

std::span<double> next_values(ElementReader& reader, const Operand& operand) {
  const std::span<double> values = reader.next();
  if (const auto& quantization = operand.quantization) {
    // The runtime and PyTorch dequantize to float32, and an exact match with them should read as one.
    for (double& value : values)
      value = static_cast<float>((value - quantization->zero_point) * quantization->scale);
  }
  return values;
}

Tensor dequantized(const Operand& operand) {
  std::string bytes;
  ElementReader reader(operand.tensor);
  for (auto piece = next_values(reader, operand); !piece.empty(); piece = next_values(reader, operand)) {
    const std::vector<float> floats(piece.begin(), piece.end());
    bytes.append(reinterpret_cast<const char*>(floats.data()), floats.size() * sizeof(float));
  }
  const Sizes& sizes = operand.tensor.layout().sizes;
  TensorLayout layout{DType::kFloat32, sizes};
  layout.strides = contiguous_strides(sizes);
  return {std::move(layout), Bytes(std::move(bytes))};
}

Metrics measure(const Operand& actual, const Operand& expected, const Tolerances& tolerances,
                std::optional<std::size_t> channel_axis) {
  const Sizes& sizes = actual.tensor.layout().sizes;
  const Sizes& expected_sizes = expected.tensor.layout().sizes;
  if (sizes != expected_sizes) {
    return unmeasurable(fmt::format("shape {} where {} is expected", shape_text({sizes.begin(), sizes.end()}),
                                    shape_text({expected_sizes.begin(), expected_sizes.end()})));
  }
  const double absolute = tolerances.absolute.value_or(0);
  const double relative = tolerances.relative.value_or(0);
  Metrics metrics;
  SliceCursor cursor(sizes, has_usable_channels(actual.tensor, channel_axis) ? channel_axis : std::nullopt);
  std::vector<Power> channels(cursor.slices());
  double own_power = 0, product = 0, count = 0;
  std::uint64_t lone_nans = 0;
  bool all_close = true;
  ElementReader actual_reader(actual.tensor);
  ElementReader expected_reader(expected.tensor);
  for (;;) {
    const std::span<double> values = next_values(actual_reader, actual);
    const std::span<double> wanted = next_values(expected_reader, expected);
    if (values.size() != wanted.size()) return unmeasurable("only one of the two is complex");
    if (values.empty()) break;
    count += static_cast<double>(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      Power& channel = channels[cursor.next()];
      const double error = std::abs(values[i] - wanted[i]);
      if (std::isnan(error)) {
        lone_nans += std::isnan(values[i]) != std::isnan(wanted[i]) ? 1 : 0;
        metrics.shared_nans += std::isnan(values[i]) && std::isnan(wanted[i]) ? 1 : 0;
        continue;
      }
      channel.noise += error * error;
      channel.signal += wanted[i] * wanted[i];
      metrics.l1 += error;
      metrics.max_abs = std::max(metrics.max_abs, error);
      all_close &= error <= absolute + relative * std::abs(wanted[i]) && error < kInfinity;
      own_power += values[i] * values[i];
      product += values[i] * wanted[i];
    }
  }
  if (lone_nans > 0)
    return unmeasurable(fmt::format("NaN in only one of the two, in {}", counted(lone_nans, "element")));
  Power whole;
  for (const Power& channel : channels) whole = {whole.signal + channel.signal, whole.noise + channel.noise};
  metrics.mse = count == 0 ? 0 : whole.noise / count;
  metrics.snr = whole.snr();
  metrics.level =
      channels.size() > 1 && whole.noise > 0 ? std::min(metrics.snr, median_snr(channels)) : metrics.snr;
  metrics.cosine = whole.noise == 0
                       ? 1
                       : std::clamp(product / (std::sqrt(whole.signal) * std::sqrt(own_power)), -1.0, 1.0);
  metrics.within_tolerances = (all_close || (!tolerances.absolute && !tolerances.relative)) &&
                              metrics.snr >= tolerances.least_snr.value_or(-kInfinity);
  return metrics;
}

}  // namespace etinspect
