#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "program/weight_owners.h"

namespace etinspect {

enum class PartKind {
  kConstants,
  kState,
  kDelegateWeights,
  /// An NPU's, and its workspace where that is stored in the file.
  kCommandStreams,
  kArenas,
  /// A blob that could be read, less all those.
  kDelegateGraphs,
  /// One that could not: code and weights together.
  kDelegateBlobs,
  /// What no blob that could be read names.
  kNamedData,
  kInstructions,
  kPadding,
  kBundle,
};

std::string_view name_of(PartKind kind);
PartKind part_kind_of(const Weight& weight);

/// Some bytes of a program's file.
struct FilePart {
  PartKind kind = PartKind::kPadding;
  std::uint64_t bytes = 0;
  /// Null unless it is one.
  const Weight* weight = nullptr;
  /// Null unless it is a weight or a blob.
  const WeightOwner* owner = nullptr;
};

/// Every byte of the file, exactly once.
std::vector<FilePart> parts_of(const Program& program, const WeightOwners& owners);

/// Of the weights that are in a .ptd.
std::uint64_t external_bytes(const Program& program);

}  // namespace etinspect
