#include "link/place/program_rows.h"

#include <fmt/format.h>
#include <algorithm>
#include <span>

#include "link/fit/call_fit.h"

namespace etinspect {
namespace {

bool logs_as(InstructionKind kind, const Call& call) {
  if (!call.event) return !call.kernel || kind == InstructionKind::kKernel;
  switch (kind) {
    case InstructionKind::kKernel: return call.kind == Framework::kOperatorCall;
    case InstructionKind::kDelegate: return call.kind == Framework::kDelegateCall;
    case InstructionKind::kJump: return call.kind == Framework::kJump;
    case InstructionKind::kMove:
    case InstructionKind::kFree: return call.kind == Framework::kOtherControl;
    case InstructionKind::kUnknown: break;
  }
  return true;
}

std::string misfit_of_instruction(const Calls& calls, InstructionId id, const Instruction* planned) {
  const Call& call = calls.by_instruction.at(id);
  if (planned == nullptr) return fmt::format("instruction {} ran, but is past the program's last", id);
  if (!logs_as(planned->kind, call)) return fmt::format("instruction {} is of another kind", id);
  // Only generated kernels are sure to be logged under their operator's name.
  if (call.kernel_name.starts_with("native_call_") && !runs_op(call.kernel_name, planned->op))
    return fmt::format("instruction {} ran {}, where the program has {}", id, kernel_op(call.kernel_name),
                       planned->op);
  if (const Backend* other = other_backend(calls, call, *planned))
    return fmt::format("instruction {} logged the events of {}, where the program has {}", id, other->id,
                       planned->backend.value_or(""));
  return {};
}

/// The first instruction that a complete run must have passed, and did not.
std::optional<InstructionId> first_skipped(const Calls& calls, const Plan& plan) {
  for (auto next = plan.instructions.begin(); next != plan.instructions.end();) {
    const auto& [id, instruction] = *next++;
    if (!calls.by_instruction.contains(id)) return id;
    const bool jumped_ahead = instruction.kind == InstructionKind::kJump && instruction.destination > id &&
                              !calls.by_instruction.contains(id + 1);
    if (jumped_ahead) next = plan.instructions.lower_bound(instruction.destination);
  }
  return std::nullopt;
}

}  // namespace

const TensorSlot* result_of(const Plan& plan, const Instruction& kernel) {
  if (kernel.kind != InstructionKind::kKernel || kernel.arguments.empty()) return nullptr;
  const std::vector<SlotId> results = plan.tensors_in(std::span(kernel.arguments).last(1));
  return results.empty() ? nullptr : plan.tensor(results.front());
}

ProgramReading read_with_program(const Calls& calls, const ProgramMethod& method) {
  for (const auto& [id, call] : calls.by_instruction) {
    if (std::string misfit = misfit_of_instruction(calls, id, method.plan.find(id)); !misfit.empty())
      return {std::move(misfit)};
  }
  if (const auto skipped =
          calls.execute && calls.has_calls ? first_skipped(calls, method.plan) : std::nullopt)
    return {fmt::format("the program's instruction {} never ran", *skipped)};

  ProgramReading reading;
  for (const auto& [id, call] : calls.by_instruction) {
    const Instruction& planned = *method.plan.find(id);
    const Backend* backend = planned.delegate ? find_backend(planned.backend, {}) : nullptr;
    if (backend == nullptr || backend->align_blob == nullptr || call.inner.empty()) continue;
    BlobAlignment alignment = backend->align_blob(calls.backend_events(call.inner), *planned.delegate);
    if (alignment.fit == BlobAlignment::Fit::kMismatch)
      return {
          fmt::format("instruction {} ran other convolution and matrix kernels than the program has", id)};
    if (alignment.fit == BlobAlignment::Fit::kDoubtful) reading.doubtful.push_back(id);
    if (!alignment.kernels.empty()) reading.blob_kernels[id] = std::move(alignment.kernels);
  }
  return reading;
}

}  // namespace etinspect
