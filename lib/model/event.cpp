#include "model/event.h"

#include <fmt/format.h>

namespace etinspect {
namespace {

Framework framework_of(std::string_view name) {
  if (name == "OPERATOR_CALL") return Framework::kOperatorCall;
  if (name == "DELEGATE_CALL") return Framework::kDelegateCall;
  if (name == "JF_CALL") return Framework::kJump;
  if (name == "MOVE_CALL" || name == "FREE_CALL") return Framework::kOtherControl;
  if (name == "Method::execute") return Framework::kExecute;
  if (name == "Method::step") return Framework::kStep;
  if (name == "Method::init") return Framework::kInit;
  if (name == "Program::load_method") return Framework::kLoad;
  if (name.starts_with("Method::") || name.starts_with("Program::")) return Framework::kOtherMethod;
  return Framework::kNone;
}

}  // namespace

EventId EventTable::intern(std::string_view name, Naming naming, std::optional<InstructionId> instruction) {
  std::string key = fmt::format("{} {} {}", static_cast<int>(naming), instruction.value_or(-1), name);
  const auto [entry, is_new] = ids_.try_emplace(std::move(key), static_cast<EventId>(events_.size()));
  if (is_new) {
    const Framework framework = naming == Naming::kName ? framework_of(name) : Framework::kNone;
    events_.push_back({std::string(name), naming, instruction, framework});
  }
  return entry->second;
}

}  // namespace etinspect
