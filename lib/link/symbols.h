#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "link/location.h"
#include "link/place/method_symbols.h"

namespace etinspect {

/// Says where in the model an instruction, a value or a node of a delegate's blob belongs, with no run. It
/// answers from whichever of the ETRecord and the .pte were given, so callers need not ask which. A run's
/// events get their locations from the same `MethodSymbols`.
///
/// Answers are worked out on first use and last as long as this object. Each is an empty `Location` where the
/// files do not tell, as for a method or an instruction that they lack.
class Symbols {
 public:
  /// Either may be null. If both are given, `misfit_between` must have found that they belong together.
  Symbols(const EtRecord* record, const Program* program);

  const Location& of_instruction(std::string_view method, InstructionId id);
  /// The location of the node at `position` in the blob that the instruction calls. If that node has no
  /// module, the location of the whole call.
  const Location& of_blob_node(std::string_view method, InstructionId id, std::size_t position);
  /// The location of whatever computes `value`, an argument of the instruction: a node of its blob if that is
  /// known, or else the instruction.
  const Location& of_value(std::string_view method, InstructionId id, SlotId value);

 private:
  /// The locations inside one delegate call.
  struct Blob {
    std::vector<Location> nodes;
    /// For each argument that a node computes, that node's position.
    std::unordered_map<SlotId, std::size_t> makers;
  };

  struct KnownMethod {
    Candidate files;
    std::optional<MethodSymbols> symbols;
    std::map<InstructionId, Location> instructions;
    std::map<InstructionId, Blob> blobs;
  };

  /// Null if neither file has it.
  KnownMethod* find(std::string_view method);
  const Blob& blob_at(std::string_view method, InstructionId id);

  std::unordered_map<std::string_view, KnownMethod> methods_;
};

}  // namespace etinspect
