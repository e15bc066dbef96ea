#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>

#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/lists.h"
#include "model/plan.h"

namespace etinspect {

struct ProgramMethod {
  std::string name;
  /// Complete: instructions count from 0, and every index in it is in range.
  Plan plan;
  std::vector<SlotId> inputs;
  std::vector<SlotId> outputs;
  /// The size of each planned buffer, from buffer 1.
  std::vector<std::uint64_t> buffers;

  [[nodiscard]] std::uint64_t planned_bytes() const { return sum_of(buffers); }

  /// Such as `get_max_seq_len`: it returns its outputs as they are stored, and runs nothing.
  [[nodiscard]] bool is_constant() const { return inputs.empty() && plan.instructions.empty(); }
};

/// The contents of a .pte, or of the one in a .bpte.
struct Program {
  /// The file, for messages.
  std::string name;
  /// All of it. Reading a program touches none of the weights' pages.
  Bytes file;
  /// In the file's order, constant methods included.
  std::vector<ProgramMethod> methods;
  std::vector<Weight> weights;
  /// Each distinct blob.
  std::vector<std::shared_ptr<const Delegate>> delegates;
  /// The .pte: less than the file if that is a bundle.
  FileRange pte;
  /// Its flatbuffer, which holds the instructions and the values.
  FileRange tables;
  /// Data that backends look up by key.
  std::vector<FileRange> named_data;

  /// Null if there is none of that name.
  [[nodiscard]] const ProgramMethod* find(std::string_view method) const {
    const auto found = std::ranges::find(methods, method, &ProgramMethod::name);
    return found == methods.end() ? nullptr : &*found;
  }
};

}  // namespace etinspect
