#include "report/advice/advice_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "advice/advice.h"
#include "base/lists.h"
#include "base/text.h"
#include "report/time/caveats.h"
#include "report/time/headline.h"

namespace etinspect {
namespace {

struct FindingItem {
  const Overview* overview = nullptr;
  const Finding* finding = nullptr;

  [[nodiscard]] Scale scale() const {
    return finding->stake ? finding->stake->measure.scale(overview->scale) : overview->scale;
  }
  [[nodiscard]] std::optional<Amount> time() const {
    return finding->stake ? std::optional(amount(finding->stake->ticks, scale())) : std::nullopt;
  }
  [[nodiscard]] std::optional<Share> share() const {
    return finding->stake ? std::optional(Share{finding->stake->share}) : std::nullopt;
  }
  [[nodiscard]] std::vector<std::string> lines() const {
    return mapped(finding->lines, [](const Frame* frame) { return SourceLine{frame}.flat(); });
  }

  static void declare(Fields<FindingItem>& fields) {
    fields.add("code", "The cause", [](auto& item) { return item.finding->code; })
        .searched()
        .add("method",
             [](auto& item) { return item.finding->group ? item.finding->group->method : std::nullopt; })
        .add("phase",
             [](auto& item) { return item.finding->group ? item.finding->group->phase : std::nullopt; })
        .add("unit", [](auto& item) { return item.scale().unit; })
        .add<&FindingItem::time>("time", "The median that it takes in an inference, and so the most to gain")
        .add<&FindingItem::share>("share", "Of the sum of all the medians on its clock")
        .add("own_clock", "The backend on whose clock `time` is; null for the runtime's",
             [](auto& item) {
               return item.finding->stake ? item.finding->stake->measure.backend : std::nullopt;
             })
        .add("bytes", "What is at stake of the program's file",
             [](auto& item) { return item.finding->bytes; })
        .add("op", "As its author called it, if the record says", [](auto& item) { return item.finding->op; })
        .searched()
        .add("where", "Modules, costliest first", [](auto& item) { return item.finding->modules; })
        .searched()
        .add<&FindingItem::lines>("lines", "As file:line, costliest first")
        .add("evidence", [](auto& item) { return item.finding->evidence; })
        .add("action", [](auto& item) { return item.finding->action; });
  }
};

Consultation consultation(const Overview& overview, double least_share) {
  return {overview.profile,
          overview.groups,
          overview.costs,
          [&overview](double ticks) { return overview.time(ticks); },
          [](double bytes) { return Figures()(bytes, Unit::kBytes); },
          least_share};
}

std::vector<FindingItem> finding_items(const Overview& overview, const std::vector<Finding>& findings) {
  return mapped(findings, [&](const Finding& finding) { return FindingItem{&overview, &finding}; });
}

/// "not-delegated · layer_norm · 41.2 µs · 9.3% of forward"
std::vector<Line> title_facts(const FindingItem& item) {
  const Finding& finding = *item.finding;
  std::vector<Line> facts = {{{std::string(finding.code), Style::kBold}}};
  if (finding.op) facts.push_back({{*finding.op}});
  if (const std::optional<Amount> time = item.time()) {
    const std::optional<std::string>& backend = finding.stake->measure.backend;
    facts.push_back({{time->text(item.overview->figures)}});
    facts.push_back({{percent(finding.stake->share), Style::kBold},
                     {" of " + (backend ? *backend + "'s clock in " : "") + finding.group->title()}});
  } else if (finding.group != nullptr) {
    facts.push_back({{finding.group->title()}});
  }
  return facts;
}

Section paragraph_of(const FindingItem& item, std::size_t rank) {
  const Finding& finding = *item.finding;
  const auto modules = mapped(finding.modules, [](auto& module) { return module_cell(module).text; });
  const auto lines = mapped(item.lines(), without_folder);
  std::vector<Line> place;
  if (!modules.empty()) place.push_back({{first_few(modules, 3)}});
  if (!lines.empty()) place.push_back(note(first_few(lines, 2)));
  Section section{{fact_line(fmt::format("{}.", rank), title_facts(item))}};
  if (!place.empty()) section.lead.push_back(fact_line("  where", place));
  section.lead.push_back(fact_line("  why", {{{finding.evidence}}}));
  section.lead.push_back(fact_line("  try", {{{finding.action}}}));
  return section;
}

/// What the rules could not look at.
std::vector<Line> blind_spots(const Overview& overview) {
  const Profile& profile = overview.profile;
  std::vector<Line> lines;
  for (const Group& group : overview.groups) {
    if (group.runs.size() < 3 * group.latency().dumps() && group.runs.front().number == 0 && !group.phase)
      lines.push_back(
          caution(fmt::format("{} has so few runs that its medians include a cold one.", group.title())));
  }
  const bool has_opaque = std::ranges::any_of(overview.groups, [](const Group& group) {
    return std::ranges::any_of(group.runtime().work, [](const Work& work) { return work.is_opaque; });
  });
  if (has_opaque)
    lines.push_back(note(
        "A delegate timed none of its layers, so they were not looked at; the default table says more."));
  if (!profile.health.has_operator_events)
    lines.push_back(caution("The dump has no operator events, so only whole runs were looked at."));
  if (!profile.record && !profile.program)
    lines.push_back(
        note("Slow layers were not looked for: their work is known only from the .pte or the record."));
  return lines;
}

std::vector<Section> advice_sections(const Overview& overview, const std::vector<Finding>& findings,
                                     double least_share, const Selection& selection) {
  std::vector<Section> sections(1);
  for (const Group& group : overview.groups) sections.front().lead.push_back(latency_line(overview, group));
  const Selected chosen = select_rows(finding_items(overview, findings), selection, {});
  for (const void* row : chosen.sheet.rows) {
    const auto& item = *static_cast<const FindingItem*>(row);
    sections.push_back(paragraph_of(item, static_cast<std::size_t>(item.finding - findings.data()) + 1));
  }
  Section closing;
  if (findings.empty())
    closing.lead = {
        {{fmt::format("No known cause takes {:g}% of an inference or more.", 100 * least_share)}}};
  closing.notes = blind_spots(overview);
  append(closing.notes, closing_section(overview).notes);
  sections.push_back(std::move(closing));
  return sections;
}

}  // namespace

std::vector<Finding> findings_of(const Overview& overview, double least_share) {
  return advise(consultation(overview, least_share));
}

Report advice_report(const Overview& overview, const std::vector<Finding>& findings, double least_share,
                     const Selection& selection) {
  return {
      .command = "advise",
      .diagnostics = overview.profile.diagnostics,
      .notes_on_figures = [&overview] { return notes_on(overview); },
      .head = std::vector{OverviewHead{&overview}},
      .rows = [&] { return finding_items(overview, findings); },
      .sections = [&, least_share] { return advice_sections(overview, findings, least_share, selection); }};
}

ReportSchema advice_schema() { return report_schema<OverviewHead, FindingItem>("advise", "advise"); }

void add_leading_finding(Report& report, const Overview& overview) {
  constexpr double kLarge = 0.25;
  report.sections = [&overview, table = std::move(report.sections)] {
    std::vector<Section> sections = table();
    if (const std::optional<Finding> finding = leading_finding(consultation(overview, kLarge))) {
      std::vector<Line> facts = title_facts({&overview, &*finding});
      facts.push_back({{"`inspect advise` says what to try", Style::kDim}});
      sections.push_back({{fact_line("advice", facts)}});
    }
    return sections;
  };
}

}  // namespace etinspect
