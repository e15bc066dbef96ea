#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/program.h"
#include "model/record.h"

namespace etinspect {

/// The first instruction that uses a weight or a blob, in the order of the methods.
struct WeightOwner {
  /// Null if nothing uses it.
  const ProgramMethod* method = nullptr;

  /// The kernel, the blob's node or the backend.
  std::string op;
  /// Null without an ETRecord, or if that does not tell.
  std::optional<std::string> module;
};

struct WeightOwners {
  /// By `WeightId`.
  std::vector<WeightOwner> weights;
  std::unordered_map<const Delegate*, WeightOwner> blobs;
};

/// Finds the owner of each weight and blob. `record` may be null, and otherwise must fit the program.
WeightOwners owners_of(const Program& program, const EtRecord* record);

}  // namespace etinspect
