#pragma once

#include <optional>
#include <string>
#include <vector>

#include "program/memory.h"
#include "report/program/program_fields.h"

namespace etinspect {

/// A planned tensor, with what a report says of it.
struct PlannedItem {
  const MemoryPlan* plan = nullptr;
  const PlannedTensor* tensor = nullptr;
  /// What writes it, or for state what first reads it. Both are null for an input.
  std::optional<std::string> op;
  std::optional<std::string> module;

  /// Null for a delegate's scratch memory.
  [[nodiscard]] const TensorSlot* slot() const {
    return tensor->value ? plan->method->plan.tensor(*tensor->value) : nullptr;
  }
  [[nodiscard]] bool is_at_peak() const {
    return tensor->role != TensorRole::kView && tensor->is_live_at(plan->peak_instruction);
  }
  static void declare(Fields<PlannedItem>& fields);
};

/// Of all the methods, largest first.
std::vector<PlannedItem> planned_items(const MemoryUse& use);

struct PlanItem {
  const MemoryPlan* plan = nullptr;
  /// Of the instruction at the peak.
  std::optional<std::string> op;
  std::optional<std::string> module;
  const Program* program = nullptr;

  static void declare(Fields<PlanItem>& fields);
};

std::vector<PlanItem> plan_items(const MemoryUse& use);

/// For each method its figures, and its tensors: all of them, or those that make the peak.
std::vector<Section> plan_sections(const MemoryUse& use, bool lists_all);

/// Adds each plan's tensors and live bytes, and `notes`, to the page's `plans`.
void add_memory_page(Json& page, const MemoryUse& use, const std::vector<std::string>& notes);

}  // namespace etinspect
