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
  /// An NPU's command stream, and its workspace where that is stored in the file.
  kCommandStreams,
  kArenas,
  /// What is left of a blob that could be read, without its weights, commands and workspace.
  kDelegateGraphs,
  /// A blob that could not be read: code and weights together.
  kDelegateBlobs,
  /// Named data that no readable blob refers to.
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
  /// Null unless the part is a weight.
  const Weight* weight = nullptr;
  /// Null unless it is a weight or a blob.
  const WeightOwner* owner = nullptr;
};

/// Splits the file into parts, so that every byte is in exactly one.
std::vector<FilePart> parts_of(const Program& program, const WeightOwners& owners);

/// The size of the weights that are in a .ptd.
std::uint64_t external_bytes(const Program& program);
/// The size of the program's .ptd files. A weight whose file is missing counts with the size
/// that the program gives it.
std::uint64_t weight_file_bytes(const Program& program);
/// The size of the .pte and its .ptd files, without a bundle's test cases.
std::uint64_t total_bytes(const Program& program);

}  // namespace etinspect
