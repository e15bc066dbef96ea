#include "link/steps.h"

#include <algorithm>

namespace etinspect {

Steps::Steps(const EventTable& table, const Layout& of) : events(table), layout(of) {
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
    } else if (Step& step = by_instruction[*logged.instruction]; kind == Framework::kStep) {
      step.wrapper = column;
    } else if (kind >= Framework::kOperatorCall && !step.call) {
      step.call = column;
      step.call_kind = kind;
      has_calls = true;
    } else {
      step.inner.push_back(column);
    }
  }
  for (auto& [instruction, step] : by_instruction) {
    // The kernel's event holds any that the kernel logs itself, so it ends last.
    const bool is_operator =
        step.call_kind == Framework::kOperatorCall ||
        (!step.call && !step.inner.empty() && event(step.inner.back()).name.starts_with("native_call_"));
    if (!is_operator || step.inner.empty() || event(step.inner.back()).naming != Naming::kName) continue;
    step.kernel = step.inner.back();
    step.kernel_name = event(step.inner.back()).name;
    step.inner.pop_back();
  }
}

std::vector<BackendEvent> Steps::backend_events(const std::vector<std::size_t>& columns) const {
  std::vector<BackendEvent> result;
  result.reserve(columns.size());
  for (const std::size_t position : columns) {
    const Column& column = layout.columns[position];
    const Event& logged = event(position);
    result.push_back(
        {logged.name, logged.naming, column.metadata_in(0), column.first_start, column.first_ticks});
  }
  return result;
}

}  // namespace etinspect
