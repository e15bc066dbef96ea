#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "load/etrecord/size_bounds.h"

namespace etinspect {

/// The entry, or the folder of entries, in which an ETRecord keeps its edge graphs.
inline constexpr std::string_view kEdgeGraph = "edge_dialect_exported_program";

// The few fields of an exported program that are needed, as the JSON has them: by name, unresolved.

struct SavedGraph;

struct SavedArgument {
  std::string name;
  /// The names of the values that it refers to.
  std::vector<std::string> values;
  std::vector<double> numbers;
  std::string text;
  /// The subgraph that it passes, as to `cond`, if any. It is a vector because the type is still incomplete
  /// here.
  std::vector<SavedGraph> graphs;
};

struct SavedNode {
  std::string name;
  std::string target;
  std::vector<SavedArgument> inputs;
  std::vector<SavedArgument> outputs;
  std::string debug_handle;
  std::string stack_trace;
  std::string module_stack;
  std::string origin;
  std::string original_target;
  std::string torch_function;
};

struct SavedGraph {
  std::vector<SavedArgument> inputs;
  std::vector<SavedArgument> outputs;
  std::vector<SavedNode> nodes;
  std::vector<std::pair<std::string, TensorType>> types;
};

/// What the graph's signature says of one input or output.
struct SavedSpec {
  /// Such as "parameter", "user_output" or "buffer_mutation".
  std::string kind;
  /// The buffer that it is, or that it is the new value of.
  std::string buffer;
};

struct SavedProgram {
  SavedGraph graph;
  std::vector<SavedSpec> input_specs;
  std::vector<SavedSpec> output_specs;
  SymbolBounds bounds;
  /// The major version of the graph's schema; null if the version is a bare number. It is negative through
  /// ExecuTorch 0.3.
  std::optional<std::int64_t> schema_major;

  /// The names of the buffers that some output is the new value of.
  [[nodiscard]] std::set<std::string_view> written_buffers() const;
};

/// Parses an exported program. Given a lowered module, it returns the program from before lowering.
SavedProgram parse_program(std::string_view json);

}  // namespace etinspect
