#pragma once

#include <string>
#include <vector>

#include "model/graph.h"

namespace etinspect {

/// For each value, a key that is the same in any build of the model: the original ATen node, its module and
/// which of its outputs. Empty for a value that is only a piece of a decomposed operator. With
/// `by_name` false, as for records before release 1.0, the operator and its occurrence stand in for the node.
std::vector<std::string> origin_keys(const Graph& graph, bool by_name);

/// The quantize and dequantize steps that led to `value`, which tell it from the other values with its key.
std::string quantization_steps(const Graph& graph, ValueId value);

bool has_origin_names(const Graph& graph);

/// True if both were exported alike, so that every value of one is in the other under its own id.
bool is_same_graph(const Graph& a, const Graph& b);

/// How to dequantize `value`, if a quantize node made it or a dequantize node reads it with fixed parameters.
std::optional<Quantization> quantization_of(const Graph& graph, ValueId value);

/// True for the integers between a quantize and a dequantize node.
bool is_quantized(const Graph& graph, ValueId value);

}  // namespace etinspect
