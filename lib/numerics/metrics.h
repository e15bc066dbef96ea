#pragma once

#include <optional>
#include <string>

#include "model/graph.h"

namespace etinspect {

struct Tolerances {
  /// If one of these two is given, the other is 0.
  std::optional<double> absolute;
  std::optional<double> relative;
  /// In dB.
  std::optional<double> least_snr;

  [[nodiscard]] bool is_gate() const { return absolute || relative || least_snr; }
};

/// A tensor, and how to dequantize it if it is quantized.
struct Operand {
  Tensor tensor;
  std::optional<Quantization> quantization;
};

/// How far a value is from the expected one, in double precision. NaN where a figure has no meaning.
struct Metrics {
  double mse = 0;
  /// The sum of the absolute errors.
  double l1 = 0;
  double max_abs = 0;
  /// The signal-to-noise ratio, in dB.
  double snr = 0;
  double cosine = 0;
  /// The lower of `snr` and the median SNR of the channels. One loud channel can carry the whole SNR while
  /// the others are lost.
  double level = 0;
  /// Why no tolerance can be met: the shapes differ, or only one side has a NaN.
  std::string problem;
  bool within_tolerances = false;
  /// Elements that are NaN on both sides, which count as equal.
  std::uint64_t shared_nans = 0;
};

/// The next elements of an operand's tensor, dequantized.
std::span<double> next_values(ElementReader& reader, const Operand& operand);

/// The whole tensor as float32, in row-major order.
Tensor dequantized(const Operand& operand);

/// Equal infinities, and NaNs in the same places, differ by 0. Without `channel_axis` the level is the SNR.
Metrics measure(const Operand& actual, const Operand& expected, const Tolerances& tolerances,
                std::optional<std::size_t> channel_axis = {});

}  // namespace etinspect
