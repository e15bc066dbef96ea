// Everything that is known about an operator from its name. Names are never matched as substrings: `cummax`
// is not a form of `mm`.
#pragma once

#include <string_view>

#include "model/graph.h"

namespace etinspect {

enum class Family {
  kUnknown,
  kConvolution,
  kMatrix,
  kAttention,
  kBatchNorm,
  kNormalization,
  kPooling,
  kMean,
  kReduction,
  kResize,
  kElementwise,
  kTranspose,
  kReshape,
  kSlice,
  kCopy,
  kGather,
  kScatter,
  kFill,
  kQuantize,
  kDequantize,
  kChooseScale,
  /// Sizes and assertions.
  kBookkeeping,
};

// An `op` is spelled in full, as in "aten.addmm.default" or "aten.addmm.out", or by its base name.

/// "addmm" for "aten.addmm.default".
std::string_view base_op(std::string_view op);

/// "addmm" for "native_call_addmm.out", "custom_sdpa" for "llama::custom_sdpa.out".
std::string_view kernel_op(std::string_view kernel_name);

/// An operator's in-place, copying and `quantized_` forms are in its family.
Family family_of(std::string_view op);

/// One name for the forms that lowering chooses between: "linear" for `addmm` and `mm` too.
std::string_view common_name(std::string_view op);

/// Whether the kernel implements `op`.
bool runs_op(std::string_view kernel_name, std::string_view op);

/// Whether a later pass can have turned `op` into the kernel: `quantized_add` for `add`.
bool may_replace_op(std::string_view kernel_name, std::string_view op);

/// True for the copies, views and conversions that passes put in after the graph is saved.
bool is_inserted_op(std::string_view op);

/// True for `et_view`, whose result shares the memory of its first argument.
bool makes_alias(std::string_view op);

/// True for kernels that a pass may have added after the ETRecord's graph was saved. It is no mismatch if
/// such a kernel has no node.
bool may_be_inserted(std::string_view kernel_name);

/// True for the runtime's own kernels, such as "executorch_prim::add.Scalar", which log no event.
bool is_primitive(std::string_view kernel_name);

/// True for the kernel with which `map` and `scan` take each iteration's slice of their inputs.
bool may_slice_for_loop(std::string_view kernel_name);

/// Quantize and dequantize nodes, whose metadata is copied from wherever they were inserted.
bool is_quantization(const Node& node);

/// True for operators that only rename or reshape a value, and so may leave no instruction or kernel.
bool may_vanish(const Node& node);

/// True for `view_copy`. Outside a delegate, it runs as a kernel only if its result is one of the method's
/// outputs.
bool is_view(const Node& node);

/// Follows `value` back through quantize and dequantize nodes.
ValueId before_quantization(const Graph& graph, ValueId value);

/// "addmm" for "aten.addmm.default", "add.Tensor" for "aten.add.Tensor".
std::string short_op(std::string_view op);

}  // namespace etinspect
