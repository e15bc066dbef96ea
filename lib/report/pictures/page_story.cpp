#include "report/pictures/page_story.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/lists.h"
#include "report/advice/advice_report.h"
#include "report/program/footprint_report.h"
#include "report/time/tokens_report.h"
#include "table/selection.h"

namespace etinspect {
namespace {

Json all_rows(const Report& report) {
  const Selected rows = select_rows(report.rows(), {}, {});
  Json list = Json::array();
  for (std::size_t i = 0; i < rows.sheet.rows.size(); ++i) list.push_back(rows.object(i));
  return list;
}

Json page_advice(const Overview& overview) {
  const Selection everything;
  const Advice advice = advice_on(overview, kLeastAdvisedShare);
  const Report report = advice_report(advice, everything);
  return {{"rows", all_rows(report)},
          {"least_share", kLeastAdvisedShare},
          {"remarks", plain_lines(report.sections().back().notes)}};
}

Json page_tokens(const Overview& overview, const TokenAnalysis& tokens) {
  if (tokens.phases.empty()) return nullptr;
  const Report report = tokens_report(overview, tokens);
  Json head = head_json(report, {});
  head["rows"] = all_rows(report);
  head["why_uncounted"] = tokens.why_uncounted;
  return head;
}

Json page_footprint(const Program* program, const MeasuredMemory& measured) {
  if (program == nullptr) return nullptr;
  FootprintItem item{program, std::make_shared<const Footprint>(footprint_of(*program))};
  if (measured.heap_bytes || measured.peak_rss_bytes) item.measured = measured;
  Json footprint = field_type::json_of(item, {});
  footprint["remarks"] = plain_lines(footprint_notes(*item.footprint));
  return footprint;
}

}  // namespace

void add_page_story(Json& page, const Overview& overview, const TokenAnalysis& tokens,
                    const MeasuredMemory& measured) {
  page["advice"] = page_advice(overview);
  page["tokens"] = page_tokens(overview, tokens);
  page["footprint"] = page_footprint(overview.profile.program.get(), measured);
}

}  // namespace etinspect
