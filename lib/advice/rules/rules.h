// A finding is one file, its rules' declarations here, and their entries in advice.cpp.
#pragma once

#include <vector>

#include "advice/subject.h"

namespace etinspect::advice {

using Findings = std::vector<Finding>;

using MethodRule = Findings(const Subject&);
MethodRule training_mode, constant_work, unfused_attention, nothing_delegated, not_delegated, conversions,
    layout_changes, cpu_fallback, float_weights, slow_kernel, many_partitions, float_layers, cold_start;

using ProgramRule = Findings(const Consultation&);
ProgramRule grows_with_context, duplicate_weights, float_embeddings;

/// Whether `nothing_delegated` applies, and so `not_delegated` does not.
bool needs_a_delegate(const Subject& subject);

/// For each tensor, whether it is a KV cache that the method writes, or a copy of one: a slice, a transpose,
/// a repeat, or the same values scaled or dequantized.
std::vector<bool> cached_tensors(const Dataflow& flow);

}  // namespace etinspect::advice
