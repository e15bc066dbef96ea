#pragma once

#include <optional>
#include <string>

#include "numerics/metrics.h"
#include "numerics/values.h"

namespace etinspect {

/// A logged value with the means to dequantize it. Null if it is quantized with parameters that are tensors,
/// since the graph does not hold their numbers.
std::optional<Operand> operand_of(const RunValues& run, const LinkedValue& value);

/// The graph's value that has the logged numbers. An int8 tap is named after the operator that computed it,
/// and holds the result of the quantize node after that.
ValueId stored_value(const Graph& graph, ValueId named, const LinkedValue& value);

/// The quantize and dequantize nodes that led to `value`, as a key. It tells the forms of one value apart.
std::string quantization_steps(const Graph& graph, ValueId value);

/// The numbers that a quantized value can be: `scale` apart, from `min` to `max`.
struct QuantizedRange {
  double scale = 1;
  double min = 0;
  double max = 0;
};

/// Null unless the value is quantized with one scale, or was dequantized from such a value.
std::optional<QuantizedRange> quantized_range(const RunValues& run, const LinkedValue& value);

}  // namespace etinspect
