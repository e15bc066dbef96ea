#include "link/nest/calls.h"

#include "base/lists.h"

namespace etinspect {

Calls::Calls(const EventTable& table, const Layout& of) : events(table), layout(of) {
  for (std::size_t column = 0; column < layout.columns.size(); ++column) {
    const Event& logged = event(column);
    const Framework kind = logged.framework;
    if (kind == Framework::kLoad && !load) {
      load = column;
    } else if (kind == Framework::kInit && !init) {
      init = column;
    } else if (kind == Framework::kExecute && !execute) {
      execute = column;
    } else if (!logged.instruction) {
      loose.push_back(column);
    } else if (Call& call = by_instruction[*logged.instruction]; kind == Framework::kStep) {
      call.wrapper = column;
    } else if (is_call(kind) && !call.event) {
      call.event = column;
      call.kind = kind;
      has_calls = true;
    } else {
      call.inner.push_back(column);
    }
  }
  for (auto& [instruction, call] : by_instruction) {
    // Events are logged as they end. The kernel's event encloses any that the kernel logs itself, so it is
    // last.
    const bool is_operator =
        call.kind == Framework::kOperatorCall ||
        (!call.event && !call.inner.empty() && event(call.inner.back()).name.starts_with("native_call_"));
    if (!is_operator || call.inner.empty() || event(call.inner.back()).naming != Naming::kName) continue;
    call.kernel = call.inner.back();
    call.kernel_name = event(call.inner.back()).name;
    call.inner.pop_back();
  }
}

std::vector<BackendEvent> Calls::backend_events(const std::vector<std::size_t>& columns) const {
  return mapped(columns, [&](std::size_t position) {
    const Column& column = layout.columns[position];
    const Event& logged = event(position);
    return BackendEvent{logged.name, logged.naming, column.metadata_in(0), column.first_start,
                        column.first_ticks};
  });
}

}  // namespace etinspect
