#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/warnings.h"
#include "model/event.h"
#include "model/graph.h"

namespace etinspect {

/// What the exporter wrote down about one instruction.
struct Instruction {
  /// For a delegate, those of its partition in order, with repeats.
  std::vector<DebugHandle> handles;
  /// Set for a delegate call.
  std::optional<std::string> backend;
  std::map<std::string, std::vector<DebugHandle>, std::less<>> handles_by_delegate_id;
  std::optional<std::size_t> output_count;
};

struct Method {
  std::string name;
  /// Nothing inside control flow is listed.
  std::map<InstructionId, Instruction> instructions;
  /// Empty for a method whose graph was not saved.
  Graph graph;
};

/// The symbols in an ETRecord.
struct EtRecord {
  std::string name;
  std::vector<Method> methods;
  Warnings warnings;
  /// The whole archive, from which reference outputs are read on demand.
  Bytes archive;
};

}  // namespace etinspect
