#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/graph.h"

namespace etinspect {

// A node's metadata values are all strings, each with a syntax of its own.

/// From Python traceback text.
StackTrace parse_stack_trace(std::string_view text);

struct ModuleFrame {
  std::string path;
  std::string class_name;
};

/// From `nn_module_stack`; outermost first.
std::vector<ModuleFrame> parse_module_stack(std::string_view text);

/// From `from_node`, with its quotes escaped or not: the "name" or "target" of the ATen node at the end of
/// the chain, or nothing.
std::string field_of_origin(std::string_view from_node, std::string_view field);

/// The operator that the author called, from the origin's target or, before release 1.0, from `torch_fn`.
std::string_view original_op(std::string_view target, std::string_view torch_function);

/// "aten.addmm.default" for "executorch.exir.dialects.edge.ops.aten.addmm.default".
std::string op_of_target(std::string_view target);

}  // namespace etinspect
