#include "model/event.h"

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
  const std::size_t hash = std::hash<std::string_view>()(name) + instruction.value_or(-1);
  for (auto [entry, end] = ids_by_hash_.equal_range(hash); entry != end; ++entry) {
    const Event& known = events_[entry->second];
    if (known.name == name && known.naming == naming && known.instruction == instruction)
      return entry->second;
  }
  events_.push_back({std::string(name), naming, instruction,
                     naming == Naming::kName ? framework_of(name) : Framework::kNone});
  return ids_by_hash_.emplace(hash, events_.size() - 1)->second;
}

}  // namespace etinspect
