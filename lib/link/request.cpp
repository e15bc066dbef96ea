#include "link/request.h"

#include <algorithm>

namespace etinspect {

std::span<const RequestCall> ServedRequest::prompt_calls() const {
  const bool generates = first_step < calls.size() || std::ranges::any_of(calls, [](const RequestCall& call) {
                           return call.phase == kPrefill;
                         });
  return std::span(calls).first(generates ? first_step : 0);
}

bool ServedRequest::has_whole_prompt() const {
  const std::span<const RequestCall> prompt = prompt_calls();
  return !lacks_chunks && !prompt.empty() &&
         std::ranges::all_of(prompt, [](const RequestCall& call) { return call.selected.has_value(); });
}

}  // namespace etinspect
