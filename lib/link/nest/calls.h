#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "backends/backend.h"
#include "model/timings.h"

namespace etinspect {

/// What one instruction logged, as positions in a layout's columns.
struct Call {
  /// OPERATOR_CALL, DELEGATE_CALL or a control event. Missing at the method-only profiling level.
  std::optional<std::size_t> event;
  Framework kind = Framework::kNone;
  /// Method::step, when the method was run an instruction at a time.
  std::optional<std::size_t> wrapper;
  std::optional<std::size_t> kernel;
  std::string_view kernel_name;
  /// The instruction's other events, such as a backend's, in the order in which they were logged.
  std::vector<std::size_t> inner;

  [[nodiscard]] bool is_delegate() const {
    return kind == Framework::kDelegateCall || (!event && !inner.empty());
  }
};

/// A layout's events, grouped by instruction. This is all the structure that an ETDump gives without an
/// ETRecord.
struct Calls {
  Calls(const EventTable& table, const Layout& of);

  [[nodiscard]] const Event& event(std::size_t column) const { return events[layout.columns[column].event]; }
  [[nodiscard]] std::vector<BackendEvent> backend_events(const std::vector<std::size_t>& columns) const;

  const EventTable& events;
  const Layout& layout;
  std::map<InstructionId, Call> by_instruction;
  std::optional<std::size_t> load;
  std::optional<std::size_t> init;
  std::optional<std::size_t> execute;
  /// The other events outside any instruction.
  std::vector<std::size_t> loose;
  bool has_calls = false;
};

}  // namespace etinspect
