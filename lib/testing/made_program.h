#pragma once

#include <cstdint>
#include <string>

namespace etinspect::testing {

/// A made-up program. Each method is a chain of kernels, and each kernel has a weight of its own.
struct ProgramRecipe {
  std::size_t methods = 1;
  std::size_t layers = 1;
  /// Of each weight: a multiple of 4.
  std::uint64_t weight_bytes = 4;
  std::string kernel = "aten::mul";
  /// Adds kinds of value and instruction, and a dtype, that no release has.
  bool is_from_the_future = false;
};

struct MadeProgram {
  /// The file up to its weights, which the caller writes.
  std::string tables;
  std::uint64_t weight_bytes = 0;

  /// With weights of zeros.
  [[nodiscard]] std::string bytes() const { return tables + std::string(weight_bytes, '\0'); }
};

MadeProgram make_program(const ProgramRecipe& recipe);

}  // namespace etinspect::testing
