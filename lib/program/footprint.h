#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "backends/backend.h"
#include "model/module_path.h"
#include "program/described_program.h"
#include "program/memory_plan.h"

namespace etinspect {

enum class HeapKind { kPlanned, kDelegateWeights, kDelegateIndirection, kDelegateWorkspace, kRuntime };
/// "delegate weights".
std::string_view name_of(HeapKind kind);

struct HeapPart {
  /// Null for a part that the methods share.
  const ProgramMethod* method = nullptr;
  HeapKind kind = HeapKind::kPlanned;
  std::uint64_t bytes = 0;
  /// False where the .pte states the figure.
  bool is_estimated = true;
};

/// The heap that is in use once methods of a program have been loaded and have each run once. It is for a
/// default build: the files mapped, one thread, one workspace for the process, no weight cache, and dynamic
/// shapes at their bounds.
struct Footprint {
  /// By method, then those that the methods share. None is empty.
  std::vector<HeapPart> parts;
  /// The backends whose own memory is not all counted, by name. With any, `heap_bytes` is a lower bound.
  std::vector<std::string> unknown;
  /// The heap of each blob whose backend can estimate it.
  std::unordered_map<const Delegate*, DelegateHeap> blobs;

  [[nodiscard]] std::uint64_t heap_bytes() const;
};

/// The footprint with all of the program's methods loaded.
Footprint footprint_of(const Program& program);
Footprint footprint_of(const Program& program, std::span<const ProgramMethod* const> methods);

/// The heap that one module accounts for, or a part that no module owns.
struct ModuleHeap {
  /// A module, "(no module)", or a `HeapKind`'s name in parentheses.
  std::string key;
  std::uint64_t bytes = 0;
  // The next three are included in `bytes`.
  std::uint64_t weight_bytes = 0;
  std::uint64_t indirection_bytes = 0;
  std::uint64_t state_bytes = 0;
};

/// Largest first, and adding up to the heap. Activations share their memory between modules, so they stay
/// under their kinds. `plans` are those of the footprint's methods.
std::vector<ModuleHeap> heap_by_module(const DescribedProgram& described, const Footprint& footprint,
                                       std::span<const MemoryPlan> plans, const ModuleDetail& detail);

}  // namespace etinspect
