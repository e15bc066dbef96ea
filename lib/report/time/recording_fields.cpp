#include "report/time/recording_fields.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/lists.h"
#include "base/text.h"
#include "link/runs/workload.h"

namespace etinspect {

void ConditionsItem::declare(Fields<ConditionsItem>& fields) {
  fields.add("executorch", [](auto& item) { return item.conditions.executorch; })
      .add("machine", [](auto& item) { return item.conditions.machine; })
      .add("threads", [](auto& item) { return item.conditions.threads; });
}

std::optional<ConditionsItem> conditions_item(const Profile* profile) {
  const std::optional<Conditions> conditions =
      profile != nullptr ? conditions_of(*profile->timings) : std::nullopt;
  return conditions ? std::optional(ConditionsItem{*conditions}) : std::nullopt;
}

std::optional<std::string_view> phase_source_of(const Profile* profile) {
  if (profile == nullptr || !profile->phase_source) return std::nullopt;
  return name_of(*profile->phase_source);
}

Json InputShapesValue::schema() {
  return {{"type", "array"}, {"items", {{"type", {"array", "null"}}, {"items", {{"type", "integer"}}}}}};
}

Json InputShapesValue::json() const {
  Json list = Json::array();
  for (const auto& shape : shapes) list.push_back(or_null(shape));
  return list;
}

std::optional<Line> inputs_line(const Profile& profile, const std::vector<SelectedRun>& runs) {
  constexpr std::size_t kListed = 2;
  const std::vector<InputShapes> distinct = distinct_shapes(runs);
  std::vector<Line> facts;
  if (!distinct.empty()) {
    std::vector<std::string> texts =
        mapped(std::span(distinct).first(std::min(kListed, distinct.size())), shapes_text);
    if (distinct.size() > kListed) texts.push_back(counted(distinct.size() - kListed, "other size"));
    facts.push_back({{join(texts, " or ")}});
  }
  if (const auto conditions = conditions_of(*profile.timings); conditions && conditions->threads)
    facts.push_back({{counted(*conditions->threads, "thread")}});
  if (facts.empty()) return std::nullopt;
  return fact_line("run on", facts);
}

}  // namespace etinspect
