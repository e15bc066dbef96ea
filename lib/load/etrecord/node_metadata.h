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

/// From `from_node`, with its quotes escaped or not: the name of the ATen node at the end of the chain, or
/// nothing.
std::string original_node_name(std::string_view from_node);

/// "aten.addmm.default" for "executorch.exir.dialects.edge.ops.aten.addmm.default".
std::string op_of_target(std::string_view target);

}  // namespace etinspect
