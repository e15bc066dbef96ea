// The events of an ETDump, and what one run logged.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/units.h"
#include "model/tensor.h"

namespace etinspect {

using EventId = std::uint32_t;
using InstructionId = std::int32_t;

inline constexpr Ticks kCounterPeriod = Ticks{1} << 32;

/// The ticks from `start` to `end`. Bare-metal counters have 32 bits and wrap; a wider clock that steps
/// back gives null.
inline std::optional<Ticks> ticks_between(Ticks start, Ticks end) {
  if (end >= start) return end - start;
  if (start < kCounterPeriod) return end + kCounterPeriod - start;
  return std::nullopt;
}

/// How an event is identified in an ETDump. The runtime's events have a name. A backend's events have a
/// delegate debug id, which is a string or an integer.
enum class Naming : std::uint8_t { kName, kDelegateText, kDelegateNumber };

/// The events that the ExecuTorch runtime itself logs, such as "Method::execute" and "OPERATOR_CALL".
enum class Framework : std::uint8_t {
  kNone,
  kLoad,
  kInit,
  kExecute,
  kStep,
  kOtherMethod,
  kOperatorCall,
  kDelegateCall,
  kJump,
  kOtherControl,
};

/// True for the events that the runtime logs around one instruction.
inline bool is_call(Framework name) {
  return name == Framework::kOperatorCall || name == Framework::kDelegateCall || name == Framework::kJump ||
         name == Framework::kOtherControl;
}

/// The identity of an event. Each time that it is logged is an `Occurrence`.
struct Event {
  /// The event's name or delegate debug id. An integer id is written in decimal.
  std::string name;
  Naming naming = Naming::kName;
  std::optional<InstructionId> instruction;
  Framework framework = Framework::kNone;
};

/// Stores each event once. Ids count from 0 in order of first appearance.
class EventTable {
 public:
  EventId intern(std::string_view name, Naming naming, std::optional<InstructionId> instruction);
  const Event& operator[](EventId id) const { return events_[id]; }
  [[nodiscard]] std::size_t size() const { return events_.size(); }

 private:
  std::vector<Event> events_;
  std::unordered_multimap<std::size_t, EventId> ids_by_hash_;
};

struct Occurrence {
  EventId event = 0;
  Ticks start = 0;
  Ticks end = 0;
  /// The duration. It differs from `end - start` if a 32-bit counter wrapped.
  Ticks ticks = 0;
  /// Points into the dump.
  std::string_view metadata;
};

struct Allocation {
  std::string_view allocator;
  std::uint64_t bytes = 0;
};

/// A tensor or a scalar that a run logged. A logged list gives one `LoggedValue` for each member.
struct LoggedValue {
  /// Null for a result of the method.
  std::optional<InstructionId> instruction;
  /// Set when a backend logged it.
  std::optional<std::string> delegate_id;
  /// How many timed events had ended before it, which tells one loop iteration from the next.
  std::size_t position = 0;
  TensorLayout layout;
  /// The offset of a tensor's data in the debug buffer.
  std::int64_t offset = 0;
  /// A scalar is stored in the dump itself.
  std::optional<Tensor> scalar;
};

/// Everything that one load or inference logged, in the order of the dump.
struct RunLog {
  std::string_view name;
  std::optional<int> bundled_input;
  std::vector<Occurrence> occurrences;
  std::vector<Allocation> allocations;
  std::vector<LoggedValue> values;
  bool clock_stepped_back = false;
  bool has_steps = false;
  /// A part of it was overwritten with zeros.
  bool is_damaged = false;
};

}  // namespace etinspect
