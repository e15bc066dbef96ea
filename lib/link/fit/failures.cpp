#include "link/fit/failures.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/lists.h"
#include "base/text.h"
#include "link/symbols.h"
#include "ops/operators.h"

namespace etinspect {
namespace {

/// The instruction at which a failed run stopped. The runtime logs an event as its scope closes, after an
/// error too, so this is the last instruction that was logged. In a loop that need not be the highest id.
std::optional<InstructionId> last_instruction(const RunLog& log, const EventTable& events) {
  for (std::size_t i = log.occurrences.size(); i-- > 0;) {
    if (const auto instruction = events[log.occurrences[i].event].instruction) return instruction;
  }
  return std::nullopt;
}

FailureSite site_in(const Block& block, InstructionId instruction) {
  FailureSite site;
  site.method = block.method;
  site.instruction = instruction;
  for (const Row& row : block.rows) {
    if (row.event->instruction != instruction) continue;
    // A kernel's row comes after that of the call around it, and also has the kernel's name.
    if (row.kind == Kind::kOperator || row.kind == Kind::kKernel || row.kind == Kind::kDelegate) {
      site.location = row.location;
      site.op = row.location.op;
    }
    if (row.kind == Kind::kKernel && !site.op) site.op = std::string(kernel_op(row.event->name));
  }
  return site;
}

/// Whether the method's instruction is the kernel or delegate call that the error names. A .pte has the
/// kernel's exact name, and an ETRecord only the operator that the kernel came from.
bool agrees_with_log(const RuntimeError& error, const Plan& plan, const Location& location) {
  const auto found = plan.instructions.find(error.instruction);
  if (found == plan.instructions.end()) return false;
  const Instruction& instruction = found->second;
  if (!error.kernel) return instruction.is_delegate();
  if (instruction.kind != InstructionKind::kKernel) return false;
  if (error.kernel->empty()) return true;
  if (!instruction.kernel.empty()) return instruction.kernel == *error.kernel;
  const std::string event_name = "native_call_" + std::string(after_last(*error.kernel, "::"));
  return std::ranges::any_of(location.nodes,
                             [&](const Node* node) { return may_replace_op(event_name, node->op); });
}

}  // namespace

void place_failed_runs(Profile& profile) {
  if (profile.health.failed_runs.empty()) return;
  std::map<std::pair<std::uint32_t, std::size_t>, FailedRun*> by_dump_and_number;
  for (FailedRun& run : profile.health.failed_runs) by_dump_and_number[{run.dump, run.number}] = &run;
  const std::vector<SelectedRun> runs = profile.runs_of(BlockKind::kFailedInference);
  std::map<std::pair<std::size_t, InstructionId>, FailureSite> sites;
  profile.revisit(runs, [&](std::size_t i, const RunLog& log) {
    const auto failed = by_dump_and_number.find({runs[i].run->dump, runs[i].number});
    if (failed == by_dump_and_number.end()) return;
    const Block& block = profile.blocks[runs[i].block];
    failed->second->site.method = block.method;
    const std::optional<InstructionId> instruction = last_instruction(log, profile.timings->events);
    if (!instruction) return;
    const auto [site, is_new] = sites.try_emplace({runs[i].block, *instruction});
    if (is_new) site->second = site_in(block, *instruction);
    failed->second->site = site->second;
  });
}

std::string describe_runtime_error(const RuntimeError& error, const EtRecord* record, const Program* program,
                                   const std::vector<std::string>& methods) {
  Symbols symbols(record, program);
  std::vector<std::string> places;
  const auto try_methods_of = [&](const auto& file) {
    for (const auto& method : file.methods) {
      if (!methods.empty() && std::ranges::count(methods, method.name) == 0) continue;
      FailureSite site;
      site.location = symbols.of_instruction(method.name, error.instruction);
      if (!agrees_with_log(error, method.plan, site.location)) continue;
      site.instruction = error.instruction;
      site.op = site.location.op;
      places.push_back(fmt::format("{} failed{}", method.name, describe(site)));
    }
  };
  if (program != nullptr) {
    try_methods_of(*program);
  } else if (record != nullptr) {
    try_methods_of(*record);
  }
  const std::string_view advice = record == nullptr ? "; add the ETRecord for the module and the line" : "";
  if (places.size() == 1) return places.front() + std::string(advice);
  if (places.size() > 1) {
    constexpr std::size_t kListed = 4;
    places.resize(std::min(places.size(), kListed));
    return fmt::format("{}. The log names no method, so choose one with --method{}", join(places, ", or "),
                       advice);
  }
  const std::string what = !error.kernel           ? "a delegate call"
                           : error.kernel->empty() ? "a kernel"
                                                   : *error.kernel;
  const std::string logged = fmt::format("{} failed at instruction {}", what, error.instruction);
  if (program == nullptr && record == nullptr)
    return logged + "; add the .pte and the ETRecord for its module and its line";
  if (program == nullptr)
    return fmt::format("{}, which {} does not list; add the .pte, or check that the log is of this model",
                       logged, record->name);
  return fmt::format("{}, and {} has no such instruction there; the log is of another program", logged,
                     program->name);
}

}  // namespace etinspect
