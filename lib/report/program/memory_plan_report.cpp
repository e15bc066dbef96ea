#include "report/program/memory_plan_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "backends/backend.h"
#include "base/lists.h"
#include "base/text.h"
#include "link/symbols.h"
#include "model/type_text.h"
#include "ops/operators.h"
#include "time/work.h"

namespace etinspect {
namespace {

std::optional<std::string> op_at(const ProgramMethod& method, InstructionId id) {
  const Instruction* instruction = method.plan.find(id);
  if (instruction == nullptr) return std::nullopt;
  if (instruction->kind == InstructionKind::kMove) return "move";
  return instruction->op.empty() ? instruction->backend : instruction->op;
}

std::vector<PlannedItem> tensors_of(const MemoryPlan& plan, Symbols& symbols, bool only_at_peak = false) {
  auto items = mapped(plan.tensors, [&](const PlannedTensor& tensor) { return PlannedItem{&plan, &tensor}; });
  if (only_at_peak) std::erase_if(items, [](const PlannedItem& item) { return !item.is_at_peak(); });
  std::ranges::stable_sort(items, {}, [](const PlannedItem& item) { return item.tensor->owner; });
  for (PlannedItem& item : items) {
    const PlannedTensor& tensor = *item.tensor;
    if (!tensor.owner || tensor.role == TensorRole::kInput) continue;
    item.op = op_at(*plan.method, *tensor.owner);
    item.module = location_of_tensor(symbols, *plan.method, tensor).module;
  }
  return items;
}

void sort_by_size(std::vector<PlannedItem>& items) {
  std::ranges::stable_sort(items, std::greater(), [](const PlannedItem& item) { return item.tensor->bytes; });
}

/// What the blobs that a method calls hold, each weight and blob counted once.
struct BlobBytes {
  std::uint64_t weights = 0;
  std::uint64_t commands = 0;
};

std::map<std::string, BlobBytes> blob_bytes(const Program& program, const ProgramMethod& method) {
  std::map<std::string, BlobBytes> by_backend;
  std::set<const Delegate*> blobs;
  std::set<WeightId> weights;
  for (const auto& [id, instruction] : method.plan.instructions) {
    const Delegate* blob = instruction.delegate.get();
    if (blob == nullptr || !blob->weights || !blobs.insert(blob).second) continue;
    BlobBytes& bytes = by_backend[blob->backend];
    bytes.commands += blob->commands.bytes;
    for (const WeightId weight : *blob->weights)
      bytes.weights += weights.insert(weight).second ? program.weights[weight].bytes : 0;
  }
  return by_backend;
}

std::uint64_t blob_total(const PlanItem& item, std::uint64_t BlobBytes::*part) {
  std::uint64_t total = 0;
  for (const auto& [backend, bytes] : blob_bytes(*item.program, *item.plan->method)) total += bytes.*part;
  return total;
}

std::vector<Line> delegate_lines(const PlanItem& item) {
  std::vector<Line> lines;
  if (const auto workspace = declared_workspace(*item.plan->method))
    lines.push_back(fact_line("arena", {{{size_text(*workspace), Style::kBold},
                                         {" outside the plan, for the delegate call that needs most"}}}));
  for (const auto& [name, bytes] : blob_bytes(*item.program, *item.plan->method)) {
    const Backend* backend = find_backend(name, {});
    if (backend == nullptr || backend->weights_note.empty()) continue;
    std::vector<Line> facts = {
        {{name}}, {{fmt::format("{} of weights, {}", size_text(bytes.weights), backend->weights_note)}}};
    if (bytes.commands > 0) facts.push_back({{size_text(bytes.commands) + " of command streams"}});
    lines.push_back(fact_line("delegate", facts));
  }
  return lines;
}

/// The bytes of the inputs and outputs that the exporter was told not to plan. An output that is a view of
/// planned memory has no place either, but does not count.
std::uint64_t unplanned_bytes(const MemoryPlan& plan) {
  const ProgramMethod& method = *plan.method;
  std::set<SlotId> supplied;
  for (const std::vector<SlotId>* ports : {&method.inputs, &method.outputs}) {
    for (const SlotId id : method.plan.tensors_in(*ports)) supplied.insert(id);
  }
  for (const auto& [id, instruction] : method.plan.instructions) {
    if ((instruction.kind == InstructionKind::kMove || base_op(instruction.op) == "et_view") &&
        !instruction.arguments.empty())
      supplied.erase(instruction.arguments.back());
  }
  std::uint64_t bytes = 0;
  for (const SlotId id : supplied) {
    const TensorSlot& tensor = *method.plan.tensor(id);
    if (!tensor.place && !tensor.weight) bytes += tensor.bytes;
  }
  return bytes;
}

std::vector<Line> plan_lead(const PlanItem& item) {
  const MemoryPlan& plan = *item.plan;
  const ProgramMethod& method = *plan.method;
  std::vector<Line> planned = {{{size_text(plan.planned_bytes) + " planned", Style::kBold}}};
  if (method.buffers.size() > 1)
    planned.push_back({{"buffers of " + join(mapped(method.buffers, size_text), ", ")}});
  planned.push_back({{counted(plan.tensors.size(), "tensor")}});
  if (const std::uint64_t bytes = unplanned_bytes(plan); bytes > 0)
    planned.push_back({{size_text(bytes) + " of inputs and outputs from the caller"}});
  std::vector<Line> lines = {fact_line(method.name, planned)};
  if (plan.tensors.empty()) return lines;

  const auto add = [&](const char* label, std::string text) {
    lines.push_back(fact_line(label, {{{std::move(text)}}}));
  };
  const auto of_plan = [&](std::uint64_t bytes) {
    return percent(share_of(bytes, plan.planned_bytes).value);
  };
  const std::string place = item.module.value_or("").empty() ? "" : " in " + item.module.value_or("");
  add("peak", fmt::format("{} live, {} of the plan, at instruction {}{}{}", size_text(plan.peak_bytes),
                          of_plan(plan.peak_bytes), plan.peak_instruction,
                          item.op ? ": " + short_op(*item.op) : "", place));
  if (plan.kv_cache_bytes > 0)
    add("KV cache", fmt::format("{}, {} of the plan; it grows with the context length of the export",
                                size_text(plan.kv_cache_bytes), of_plan(plan.kv_cache_bytes)));
  if (const std::uint64_t other = plan.state_bytes - plan.kv_cache_bytes; other > 0)
    add("state",
        fmt::format("{}, {} of the plan, kept from one run to the next", size_text(other), of_plan(other)));
  if (plan.dynamic_bytes > 0)
    add("dynamic",
        fmt::format(
            "{} of the peak is sized for the upper bounds of dynamic shapes; the other tensors peak at {}",
            size_text(plan.dynamic_bytes), size_text(plan.static_peak_bytes)));
  return lines;
}

Table tensor_table(std::vector<PlannedItem> items, bool lists_all) {
  constexpr std::size_t kAtPeakShown = 10;
  constexpr std::size_t kShown = 25;
  TableOf table(std::move(items), lists_all ? kShown : kAtPeakShown);
  table.show("bytes", {lists_all ? "bytes" : "at the peak", 0, {}, Style::kPlain, true});
  table.bar(6, [](auto& item) { return static_cast<double>(item.tensor->bytes); });
  table.compose({"live", lists_all ? 1 : 4}, [](auto& item) {
    return Text{fmt::format("{}–{}", item.tensor->first, item.tensor->last), Style::kDim};
  });
  table.compose({"from", 0, Fit::kCutEnd}, [](const PlannedItem& item) {
    const TensorRole role = item.tensor->role;
    if (role == TensorRole::kActivation) return Text{short_op(item.op.value_or(""))};
    return Text{fmt::format("({})", name_of(role))};
  });
  table.compose(module_look(), [](auto& item) { return module_cell(item.module); });
  table.compose({"type", 2, Fit::kWhole, Style::kDim}, [](const PlannedItem& item) {
    const TensorSlot* slot = item.slot();
    return Text{slot == nullptr ? "" : tensor_text(*slot)};
  });
  const bool has_more_buffers =
      table.has([](const PlannedItem& item) { return item.tensor->place.buffer > 1; });
  if (lists_all || has_more_buffers) table.show("buffer", aside(has_more_buffers ? 0 : 5));
  if (lists_all) table.show("offset", aside(5));
  return table;
}

}  // namespace

void PlannedItem::declare(Fields<PlannedItem>& fields) {
  fields.add("method", [](auto& item) { return item.plan->method->name; })
      .searched()
      .add("value", "Its position among the method's values; null for a delegate's scratch memory",
           [](auto& item) { return item.tensor->value; })
      .add("buffer", "Counts from 1", [](auto& item) { return item.tensor->place.buffer; })
      .add("offset", [](auto& item) { return item.tensor->place.offset; })
      .add("bytes", [](auto& item) { return bytes_amount(item.tensor->bytes); })
      .add("first", "The first instruction during which it is live",
           [](auto& item) { return item.tensor->first; })
      .add("last", [](auto& item) { return item.tensor->last; })
      .add("shape",
           [](auto& item) { return shape_of(item.slot() != nullptr ? &item.slot()->type : nullptr); })
      .add("dtype",
           [](auto& item) {
             return item.slot() != nullptr ? std::optional(info(item.slot()->type.dtype).name) : std::nullopt;
           })
      .add<&PlannedItem::op>("op", "The kernel or backend that writes it, or that first reads state")
      .searched()
      .add<&PlannedItem::module>("module")
      .searched()
      .add("role", "activation, input, output, state, KV cache, view or scratch",
           [](auto& item) { return item.tensor->role; })
      .searched()
      .add("dynamic", "Its shape and bytes are then upper bounds",
           [](auto& item) { return item.tensor->is_dynamic; })
      .add("at_peak", "Whether its bytes are a part of the peak; never for a view",
           [](auto& item) { return item.is_at_peak(); });
}

void PlanItem::declare(Fields<PlanItem>& fields) {
  fields.add("method", [](auto& item) { return item.plan->method->name; })
      .add("buffers", "The size of each, from buffer 1",
           [](auto& item) { return item.plan->method->buffers; })
      .add("planned_bytes", "Their sum", [](auto& item) { return item.plan->planned_bytes; })
      .add("peak_live_bytes", "The most that is in use during one instruction",
           [](auto& item) { return item.plan->peak_bytes; })
      .add("peak_instruction", "The first that reaches it",
           [](auto& item) { return item.plan->peak_instruction; })
      .add<&PlanItem::op>("peak_op")
      .add<&PlanItem::module>("peak_module")
      .add("state_bytes", "The KV cache included", [](auto& item) { return item.plan->state_bytes; })
      .add("kv_cache_bytes", [](auto& item) { return item.plan->kv_cache_bytes; })
      .add("dynamic_bytes", "The part of the peak that is sized for upper bounds",
           [](auto& item) { return item.plan->dynamic_bytes; })
      .add("static_peak_bytes", "The peak of the other tensors alone",
           [](auto& item) { return item.plan->static_peak_bytes; })
      .add("unplanned_bytes", "Of the inputs and outputs that the caller supplies",
           [](auto& item) { return unplanned_bytes(*item.plan); })
      .add("workspace_bytes", "The largest that a delegate's blob declares; null if none does",
           [](auto& item) { return declared_workspace(*item.plan->method); })
      .add("delegate_weight_bytes", "Of the blobs that could be read, as the file stores them",
           [](auto& item) { return blob_total(item, &BlobBytes::weights); })
      .add("command_bytes", "Of an NPU's command streams",
           [](auto& item) { return blob_total(item, &BlobBytes::commands); });
}

std::vector<PlannedItem> planned_items(const MemoryUse& use) {
  Symbols symbols(use.program.record.get(), use.program.program.get());
  auto items = joined(use.plans, [&](const MemoryPlan& plan) { return tensors_of(plan, symbols); });
  sort_by_size(items);
  return items;
}

std::vector<PlanItem> plan_items(const MemoryUse& use) {
  Symbols symbols(use.program.record.get(), use.program.program.get());
  return mapped(use.plans, [&](const MemoryPlan& plan) {
    return PlanItem{&plan, op_at(*plan.method, plan.peak_instruction),
                    symbols.of_instruction(plan.method->name, plan.peak_instruction).module,
                    use.program.program.get()};
  });
}

std::vector<Section> plan_sections(const MemoryUse& use, bool lists_all) {
  Symbols symbols(use.program.record.get(), use.program.program.get());
  std::vector<Section> sections;
  for (const PlanItem& item : plan_items(use)) {
    std::vector<PlannedItem> tensors = tensors_of(*item.plan, symbols, !lists_all);
    sort_by_size(tensors);
    sections.push_back({plan_lead(item), tensor_table(std::move(tensors), lists_all)});
    append(sections.back().lead, delegate_lines(item));
  }
  return sections;
}

void add_memory_page(Json& page, const MemoryUse& use, const std::vector<std::string>& notes) {
  Symbols symbols(use.program.record.get(), use.program.program.get());
  page["file"] = use.program.program->name;
  for (std::size_t i = 0; i < use.plans.size(); ++i) {
    const MemoryPlan& plan = use.plans[i];
    Json& drawn = page["plans"][i];
    drawn["live_bytes"] = plan.live_bytes;
    drawn["notes"] = notes;
    std::vector<PlannedItem> tensors = tensors_of(plan, symbols);
    std::erase_if(tensors, [](const PlannedItem& item) { return item.tensor->role == TensorRole::kView; });
    drawn["tensors"] = field_type::json_of(tensors, {});
  }
}

}  // namespace etinspect
