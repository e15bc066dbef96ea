#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/graph.h"

namespace etinspect {

// A node's metadata values are all strings, each with a syntax of its own.

/// Parses `stack_trace`, which is Python traceback text.
StackTrace parse_stack_trace(std::string_view text);

struct ModuleFrame {
  std::string path;
  std::string class_name;
};

/// Parses `nn_module_stack`. The outermost module is first.
std::vector<ModuleFrame> parse_module_stack(std::string_view text);

/// `from_node` is the chain of nodes that a node was derived from. Returns the "name" or "target" field of
/// the ATen node at the end of that chain, or an empty string. The text's quotes may still be escaped.
std::string field_of_origin(std::string_view from_node, std::string_view field);

/// The operator that the author called, from the origin's target or, before release 1.0, from `torch_fn`.
std::string_view original_op(std::string_view target, std::string_view torch_function);

/// "aten.addmm.default" for "executorch.exir.dialects.edge.ops.aten.addmm.default".
std::string op_of_target(std::string_view target);

}  // namespace etinspect
