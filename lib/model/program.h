#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/lists.h"
#include "model/plan.h"

namespace etinspect {

/// A blob that the runtime loads with a method. Any number of the method's instructions may call it.
struct ListedDelegate {
  std::shared_ptr<const Delegate> delegate;
  std::optional<InstructionId> first_call;
};

struct ProgramMethod {
  std::string name;
  /// This plan is complete: its instructions count from 0, and every index in it is in range.
  Plan plan;
  std::vector<SlotId> inputs;
  std::vector<SlotId> outputs;
  /// The size of each planned buffer, from buffer 1.
  std::vector<std::uint64_t> buffers;
  std::vector<ListedDelegate> delegates;

  [[nodiscard]] std::uint64_t planned_bytes() const { return sum_of(buffers); }

  /// True for a method such as `get_max_seq_len`, which runs nothing and returns stored values.
  [[nodiscard]] bool is_constant() const { return inputs.empty() && plan.instructions.empty(); }
};

/// A .ptd that holds some of a program's weights.
struct AttachedWeightFile {
  std::string name;
  std::uint64_t bytes = 0;
};

/// The contents of a .pte, or of the one in a .bpte.
struct Program {
  /// The file, for messages.
  std::string name;
  /// The whole file. Reading a program touches none of the weights' pages.
  Bytes file;
  /// In the file's order, constant methods included.
  std::vector<ProgramMethod> methods;
  std::vector<Weight> weights;
  /// Each distinct blob.
  std::vector<std::shared_ptr<const Delegate>> delegates;
  /// Where the .pte is in `file`: all of it, unless the file is a bundled program (.bpte).
  FileRange pte;
  /// Its flatbuffer, which holds the instructions and the values.
  FileRange tables;
  /// Data that backends look up by key.
  std::vector<FileRange> named_data;
  std::vector<AttachedWeightFile> weight_files;
  /// The chips that the delegates were compiled for, such as "SM8650".
  std::set<std::string> targets;

  /// Null if there is none of that name.
  [[nodiscard]] const ProgramMethod* find(std::string_view method) const {
    const auto found = std::ranges::find(methods, method, &ProgramMethod::name);
    return found == methods.end() ? nullptr : &*found;
  }
};

}  // namespace etinspect
