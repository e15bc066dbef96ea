// Finds out why a quantized layer loses accuracy. For each suspected cause, it predicts the SNR that this
// cause alone would leave. A cause is reported only if that is near or below the measured level: a scale that
// would cost 3 dB does not explain a loss of 30.
#include "numerics/loss_causes.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include "base/json.h"
#include "base/lists.h"
#include "base/statistics.h"
#include "base/text.h"
#include "numerics/dataflow.h"
#include "numerics/quantization.h"
#include "numerics/slices.h"
#include "ops/operators.h"

namespace etinspect {
namespace {

/// The suspected causes, keyed by the SNR in dB that each alone would leave.
using Suspects = std::multimap<double, LossCause>;

/// How much higher than the measured level a cause's own SNR may be, in dB.
constexpr double kCauseMargin = 12;
/// A channel is loud if its largest magnitude is this many times the median channel's: three bits.
constexpr double kLoudRatio = 8;

/// The SNR in dB after rounding to whole quantization steps, which adds noise of variance 1/12. At least 0.
double rounding_snr(double mean_square_in_steps) {
  return 10 * std::log10(std::max(12 * mean_square_in_steps, 1.0));
}

/// How the magnitudes of a tensor's channels compare. `loudest` is the channel with the largest.
struct ChannelSpread {
  std::size_t loudest = 0;
  /// A channel's peak is its largest magnitude.
  double loudest_peak = 0;
  double median_peak = 0;
  double median_mean_square = 0;

  [[nodiscard]] bool has_loud_channel() const {
    return median_peak > 0 && loudest_peak >= kLoudRatio * median_peak;
  }
};

ChannelSpread spread_of(const Operand& operand, std::optional<std::size_t> axis, bool counts_zero_channels) {
  SliceCursor cursor(operand.tensor.layout().sizes, axis);
  std::vector<double> peaks(cursor.slices());
  std::vector<double> squares(cursor.slices());
  ElementReader reader(operand.tensor);
  for (auto piece = next_values(reader, operand); !piece.empty(); piece = next_values(reader, operand)) {
    for (const double value : piece) {
      const std::size_t channel = cursor.next();
      if (!std::isfinite(value)) continue;
      peaks[channel] = std::max(peaks[channel], std::abs(value));
      squares[channel] += value * value;
    }
  }
  const auto loudest = std::ranges::max_element(peaks);
  if (loudest == peaks.end() || *loudest == 0) return {};
  ChannelSpread spread{static_cast<std::size_t>(loudest - peaks.begin()), *loudest};
  if (!counts_zero_channels) {
    std::erase(peaks, 0);
    std::erase(squares, 0);
  }
  if (squares.empty()) return {};
  spread.median_peak = median(peaks);
  spread.median_mean_square =
      median(squares) * static_cast<double>(cursor.slices()) / static_cast<double>(operand.tensor.count());
  return spread;
}

std::string loud_channel_text(const ChannelSpread& spread) {
  return fmt::format("reaches {:.3g}, {:.0f} times as far as the median channel", spread.loudest_peak,
                     spread.loudest_peak / spread.median_peak);
}

constexpr std::string_view kLoudChannelCure =
    "Before you quantize, divide that channel by a constant and multiply the weights that read it by the "
    "same, "
    "as SmoothQuant and cross-layer equalization do";

void suspect_clipping(const Operand& expected, const QuantizedRange& range, Suspects& suspects) {
  double signal = 0, noise = 0, clipped = 0;
  ValueRange real;
  ElementReader reader(expected.tensor);
  for (auto piece = next_values(reader, expected); !piece.empty(); piece = next_values(reader, expected)) {
    for (const double value : piece) {
      if (!std::isfinite(value)) continue;
      const double excess = std::max({value - range.max, range.min - value, 0.0});
      signal += value * value;
      noise += excess * excess;
      clipped += excess > range.scale ? 1 : 0;
      real = {std::min(real.min, value), std::max(real.max, value)};
    }
  }
  if (clipped == 0) return;
  suspects.emplace(
      10 * std::log10(signal / noise),
      LossCause{
          "clipping",
          fmt::format(
              "It is clipped to {:.3g} … {:.3g}, and should reach {:.3g} … {:.3g}: {} of {} are cut off",
              range.min, range.max, real.min, real.max, with_thousands(clipped),
              counted(expected.tensor.count(), "element")),
          "Calibrate on inputs like this one. If you did, observe with MinMaxObserver, since the default "
          "HistogramObserver drops outliers"});
}

void suspect_coarse_steps(const ChannelSpread& spread, const QuantizedRange& range, Suspects& suspects) {
  const double snr = rounding_snr(spread.median_mean_square / (range.scale * range.scale));
  const double all_steps = (range.max - range.min) / range.scale;
  if (spread.has_loud_channel()) {
    suspects.emplace(
        snr,
        LossCause{"loud-channel",
                  fmt::format("Channel {} of its result {}. All share one scale, so the median channel gets "
                              "{:.1f} of {:.0f} steps",
                              spread.loudest, loud_channel_text(spread), spread.median_peak / range.scale,
                              all_steps),
                  std::string(kLoudChannelCure)});
  } else if (spread.loudest_peak > 0 &&
             std::max(-range.min, range.max) >= kLoudRatio / 2 * spread.loudest_peak) {
    suspects.emplace(
        snr,
        LossCause{"wide-range",
                  fmt::format("Its scale is made for {:.3g} … {:.3g}, and it only reaches {:.3g}, which is "
                              "{:.1f} of {:.0f} steps",
                              range.min, range.max, spread.loudest_peak, spread.loudest_peak / range.scale,
                              all_steps),
                  "Calibrate on inputs like this one, preprocessed in the same way"});
  }
}

/// The blob's node of `layer`, if the program was given and XNNPACK runs it.
const XnnNode* blob_node_of(const XnnGraph& blob, const LinkedValue& value, const Node& layer) {
  if (!value.fused.empty() && value.fused.front() == &layer) return value.blob_node;
  const auto found = std::ranges::find_if(blob.nodes, [&](const XnnNode& node) {
    return node.handle && node.handle == layer.handle && node.inputs.size() > 1;
  });
  return found == blob.nodes.end() ? nullptr : &*found;
}

void suspect_weight_scale(const XnnNode& node, const XnnValue& weights, const Program& program,
                          Suspects& suspects) {
  const Weight& stored = program.weights[weights.weight.value_or(0)];
  if (!stored.offset || weights.shape.empty() || stored.bytes < element_count(weights.shape)) return;
  TensorLayout layout{DType::kInt8, weights.shape};
  layout.strides = contiguous_strides(weights.shape);
  const Tensor steps(std::move(layout), program.file.slice(*stored.offset, stored.bytes));
  const std::size_t output_axis = node.type == "DepthwiseConv2d" ? weights.shape.size() - 1 : 0;
  const ChannelSpread spread = spread_of({steps}, output_axis, true);
  const double snr = rounding_snr(spread.median_mean_square);
  constexpr double kHalfTheSteps = 64;
  if (spread.loudest_peak < kHalfTheSteps) {
    suspects.emplace(snr,
                     LossCause{"small-weights",
                               fmt::format("Its largest weight gets only {:.0f} of 127 steps, since the "
                                           "quantizer allows no smaller scale",
                                           spread.loudest_peak),
                               "Give the weights' observer a smaller eps; XNNPACKQuantizer's is 2**-12"});
  } else if (weights.datatype == "qint8" && spread.median_peak <= spread.loudest_peak / 2) {
    suspects.emplace(
        snr,
        LossCause{
            "weight-scale",
            fmt::format("Its weights have one scale for {} channels whose ranges differ. Channel {} sets it, "
                        "and the median channel gets {:.0f} of 127 steps, which leaves {:.0f} dB",
                        weights.shape[output_axis], spread.loudest, spread.median_peak, snr),
            "Give each channel a scale: get_symmetric_quantization_config(is_per_channel=True)"});
  }
}

void suspect_weights(const ComparedValue& row, const Node& layer, const Program& program,
                     Suspects& suspects) {
  const LinkedValue& value = *row.pair->value;
  const ProgramMethod* method = row.pair->run->block->planned;
  const Instruction* call =
      method != nullptr && value.instruction ? method->plan.find(*value.instruction) : nullptr;
  if (call == nullptr || !call->delegate || !call->delegate->xnnpack) return;
  const XnnGraph& blob = *call->delegate->xnnpack;
  const XnnNode* node = blob_node_of(blob, value, layer);
  if (node == nullptr || node->inputs.size() < 2 || !blob.values[node->inputs[1]].is_constant()) return;
  const XnnValue& weights = blob.values[node->inputs[1]];
  if (lists("qint8 qcint8", weights.datatype)) suspect_weight_scale(*node, weights, program, suspects);
  if (lists("qcint4 qbint4", weights.datatype)) {
    // About the SNR of normally distributed weights that are rounded to 16 levels.
    constexpr double kFourBitSnr = 18;
    suspects.emplace(kFourBitSnr,
                     LossCause{"four-bit-weights", "Its weights have four bits, which leave about 20 dB",
                               "Give this layer smaller groups, or eight bits"});
  }
  // Dynamic quantization gives each row of the input one scale, inside the kernel.
  if (row.worst_source == nullptr || !lists("qdint8 qpint8", blob.values[node->inputs[0]].datatype)) return;
  const Pairing::Pair& source = *row.worst_source->pair;
  if (!row.worst_source->metrics.problem.empty()) return;
  const ChannelSpread spread = spread_of(source.expected, channel_axis(*source.run, *source.value), false);
  if (!spread.has_loud_channel()) return;
  const double step = spread.loudest_peak / 255;
  suspects.emplace(
      rounding_snr(spread.median_mean_square / (step * step)),
      LossCause{"loud-channel",
                fmt::format("Channel {} of its input {}, and sets the scale with which the layer "
                            "quantizes that input",
                            spread.loudest, loud_channel_text(spread)),
                std::string(kLoudChannelCure)});
}

bool is_quantized_anywhere(const Graph& graph, const ComparedValue& row) {
  const auto reads_dequantized = [&](ValueId input) { return before_quantization(graph, input) != input; };
  return row.pair->actual.quantization || row.pair->expected.quantization ||
         std::ranges::any_of(row.covers, [&](const Node* node) {
           return is_quantization(*node) || contains(node->op, "quantized") ||
                  std::ranges::any_of(node->inputs, reads_dequantized);
         });
}

/// The Python that leaves a module unquantized.
std::string keep_in_float(const std::string& module) {
  if (module.empty()) return "have quantizer.set_filter_function() return False for its node";
  return fmt::format(
      "quantizer.set_filter_function(lambda node: all(path != {} for path, _ in "
      "node.meta.get(\"nn_module_stack\", {{}}).values()))",
      json_text(module));
}

/// The fallback cause for any quantized layer.
LossCause quantized_at_all(const std::string& module, bool has_other_causes) {
  return {"quantized",
          has_other_causes ? "It is quantized" : "It is quantized, and no fault in its scales was found",
          "Keep it in float: " + keep_in_float(module)};
}

/// A sound float layer can lower the SNR too: an activation that zeroes most of a signal keeps much of its
/// error. Null unless the error in its input can be traced to a quantized layer.
std::optional<LossCause> magnified_error(const Graph& graph, const ComparedValue& row) {
  for (const ComparedValue* reader = &row; !reader->has_exact_inputs(); reader = reader->worst_source) {
    const ComparedValue& source = *reader->worst_source;
    const Node* layer =
        is_quantized_anywhere(graph, source) ? sole_layer(*source.pair->value, source.covers) : nullptr;
    if (layer == nullptr) continue;
    const std::string module = layer->module.value_or("");
    return LossCause{"magnified-error",
                     fmt::format("It runs in float, and probably only magnifies the error in its input. The "
                                 "nearest quantized layer before it is {}",
                                 module.empty() ? layer->name : module),
                     "Try keeping that layer in float: " + keep_in_float(module)};
  }
  return std::nullopt;
}

bool reads_state(const Graph& graph, const std::vector<const Node*>& nodes) {
  return std::ranges::any_of(nodes, [&](const Node* node) {
    return std::ranges::any_of(node->inputs, [&](ValueId input) { return is_state(graph, input); });
  });
}

}  // namespace

std::vector<LossCause> explain_loss(const ComparedValue& row, const Program* program) {
  const Pairing::Pair& pair = *row.pair;
  const Graph* graph = pair.run->graph();
  if (graph == nullptr || !row.metrics.problem.empty() || is_complex(pair.value->layout.dtype)) return {};
  const bool is_notable = row.has_notable_loss();
  if (!is_quantized_anywhere(*graph, row)) {
    if (!is_notable) return {};
    std::vector<LossCause> causes;
    if (reads_state(*graph, row.covers))
      causes.push_back(
          {"state", "It reads a buffer that the model keeps between calls, which may differ already",
           "Run the same calls before it in both recordings, and store the buffer's first value"});
    const std::optional<LossCause> magnified = magnified_error(*graph, row);
    if (magnified) causes.push_back(*magnified);
    causes.push_back(
        {"not-quantized",
         magnified ? "Or else the two builds differ in its weights or its kernel"
                   : "This build does not quantize it, so the two builds differ in its weights or its kernel",
         "Save this build's own values with etinspect.save_eager_values, and compare against those. If this "
         "layer still loses as much, its kernel is at fault; if not, look at the export"});
    return causes;
  }
  Suspects suspects;
  if (const std::optional<QuantizedRange> range = quantized_range(*pair.run, *pair.value);
      range && range->scale > 0) {
    suspect_clipping(pair.expected, *range, suspects);
    suspect_coarse_steps(spread_of(pair.expected, channel_axis(*pair.run, *pair.value), false), *range,
                         suspects);
  }
  const Node* layer = sole_layer(*pair.value, row.covers);
  if (layer != nullptr && program != nullptr) suspect_weights(row, *layer, *program, suspects);

  std::vector<LossCause> causes;
  for (auto& [snr, cause] : suspects) {
    if (snr <= std::min(row.level() + kCauseMargin, kEightBitSnr - kNotableDrop))
      causes.push_back(std::move(cause));
  }
  if (is_notable && layer != nullptr)
    causes.push_back(quantized_at_all(layer->module.value_or(""), !causes.empty()));
  return causes;
}

}  // namespace etinspect
