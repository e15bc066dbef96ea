#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/tensor.h"

namespace etinspect {

/// A position among a program's weights.
using WeightId = std::uint32_t;

/// A range of a program's file.
struct FileRange {
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
};

enum class WeightKind { kConstant, kState, kDelegate };

/// The `dtype` of a weight that is a whole file of Core ML's tensors.
inline constexpr std::string_view kCoreMlWeightFile = "weight.bin";

/// One stored tensor, however many values, blobs and methods use it.
struct Weight {
  WeightKind kind = WeightKind::kConstant;
  std::uint64_t bytes = 0;
  /// The offset in the program's file; null if the weight is in a .ptd.
  std::optional<std::uint64_t> offset;
  /// What a .ptd or the program's named data call it, if anything.
  std::string key;
  /// The dtype and shape with which the weight's first user reads it. The dtype is text, since backends have
  /// types of their own.
  std::string_view dtype = "unknown";
  Sizes shape;
  /// It is external, and one of the program's `weight_files` holds it.
  bool is_in_weight_file = false;

  /// It is external, and its .ptd was neither given nor found.
  [[nodiscard]] bool is_missing() const { return !offset && !is_in_weight_file; }
};

}  // namespace etinspect
