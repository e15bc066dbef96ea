#include "link/request.h"

#include <algorithm>
#include <map>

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

bool ServedRequest::has_cut_prompt() const {
  std::map<std::pair<std::optional<std::string>, std::optional<std::string>>, bool> are_selected;
  return std::ranges::any_of(prompt_calls(), [&](const RequestCall& call) {
    const bool is_selected = call.selected.has_value();
    return are_selected.try_emplace({call.method, call.phase}, is_selected).first->second != is_selected ||
           (is_selected && lacks_chunks);
  });
}

}  // namespace etinspect
