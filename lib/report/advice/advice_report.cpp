#include "report/advice/advice_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "advice/advice.h"
#include "base/lists.h"
#include "base/text.h"
#include "link/runs/workload.h"
#include "report/time/caveats.h"
#include "report/time/headline.h"

namespace etinspect {
namespace {

/// Without a dump there are no times, but the fields that give their unit stay.
Scale runtime_scale(const Overview* overview) { return overview != nullptr ? overview->scale : Scale(); }

struct AdviceHead {
  const Overview* overview = nullptr;

  static void declare(Fields<AdviceHead>& fields) {
    fields.add("unit", [](auto& head) { return runtime_scale(head.overview).unit; })
        .add("summary", "Empty without a dump",
             [](auto& head) {
               return head.overview ? summaries_of(*head.overview) : std::vector<GroupSummary>();
             })
        .add("counters", "From a console log, per inference", [](auto& head) {
          return head.overview ? mean_counters(*head.overview->profile.timings) : Keyed<double>();
        });
    recording_fields(
        fields, [](const AdviceHead& head) { return head.overview ? &head.overview->profile : nullptr; });
  }
};

struct FindingItem {
  /// Null without a dump.
  const Overview* overview = nullptr;
  const Finding* finding = nullptr;

  [[nodiscard]] Scale scale() const {
    return finding->stake ? finding->stake->measure.scale(overview->scale) : runtime_scale(overview);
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
  [[nodiscard]] const advice::Remedy& remedy() const { return advice::remedy_of(finding->remedy); }
  [[nodiscard]] std::vector<std::string> change() const {
    const std::string_view text = trim(remedy().lines);
    if (text.empty()) return {};
    return mapped(split(text, '\n'), [](std::string_view line) { return std::string(line); });
  }

  static void declare(Fields<FindingItem>& fields) {
    fields.add("code", "The cause", [](auto& item) { return item.finding->code; })
        .searched()
        .add("method", [](auto& item) { return item.finding->method; })
        .add("phase", [](auto& item) { return item.finding->phase; })
        .add("unit", [](auto& item) { return item.scale().unit; })
        .add<&FindingItem::time>("time", "The median that it takes in an inference, and so the most to gain")
        .add<&FindingItem::share>("share", "Of the sum of all the medians on its clock")
        .add("own_clock", "The backend on whose clock `time` is; null for the runtime's",
             [](auto& item) {
               return item.finding->stake ? item.finding->stake->measure.backend : std::nullopt;
             })
        .add("bytes", "What is at stake of the program's file",
             [](auto& item) { return item.finding->bytes; })
        .add("op", "As its author called it, if the ETRecord says",
             [](auto& item) { return item.finding->op; })
        .searched()
        .add("where", "Modules, costliest first", [](auto& item) { return item.finding->modules; })
        .searched()
        .add<&FindingItem::lines>("lines", "As file:line, costliest first")
        .add("evidence", [](auto& item) { return item.finding->evidence; })
        .add("action", [](auto& item) { return item.finding->action; })
        .add("remedy",
             "The action's name in docs/advice.md. It starts with try- if no trial has shown it to work",
             [](auto& item) { return item.remedy().name; })
        .add<&FindingItem::change>("change", "The action as lines of Python");
  }
};

std::optional<advice::Release> release_in(const std::optional<Conditions>& conditions) {
  return conditions && conditions->executorch ? advice::parse_release(*conditions->executorch) : std::nullopt;
}

std::string advised_size(double bytes) { return Figures()(bytes, Unit::kBytes); }

Consultation consultation(const Overview& overview, double least_share) {
  const Profile& profile = overview.profile;
  return {.program = profile.program.get(),
          .record = profile.record.get(),
          .release = release_in(conditions_of(*profile.timings)),
          .least_share = least_share,
          .size_text = advised_size,
          .profile = &profile,
          .groups = &overview.groups,
          .costs = &overview.costs,
          .time_text = [&overview](double ticks) { return overview.time(ticks); }};
}

std::vector<FindingItem> finding_items(const Advice& advice) {
  return mapped(advice.findings, [&](const Finding& finding) {
    return FindingItem{advice.overview, &finding};
  });
}

/// "not-delegated · layer_norm · 41.2 µs · 9.3% of forward"
std::vector<Line> title_facts(const FindingItem& item) {
  const Finding& finding = *item.finding;
  std::vector<Line> facts = {{{std::string(finding.code), Style::kBold}}};
  if (finding.op) facts.push_back({{*finding.op}});
  if (const std::optional<Amount> time = item.time()) {
    const std::optional<std::string>& backend = finding.stake->measure.backend;
    facts.push_back({{time->text(item.overview->figures)}});
    facts.push_back(
        {{percent(finding.stake->share), Style::kBold},
         {" of " + (backend ? *backend + "'s clock in " : "") + title_of(finding.method, finding.phase)}});
  } else if (finding.method || finding.phase) {
    facts.push_back({{"in " + title_of(finding.method, finding.phase)}});
  }
  return facts;
}

std::vector<Section> paragraphs_of(const FindingItem& item, std::size_t rank) {
  const Finding& finding = *item.finding;
  const auto modules = mapped(finding.modules, [](auto& module) { return module_cell(module).text; });
  const auto lines = mapped(item.lines(), without_folder);
  std::vector<Line> place;
  if (!modules.empty()) place.push_back({{first_few(modules, 3)}});
  if (!lines.empty()) place.push_back(note(first_few(lines, 2)));
  Section section{{fact_line(fmt::format("{}.", rank), title_facts(item))}};
  if (!place.empty()) section.lead.push_back(fact_line("  where", place));
  section.lead.push_back(fact_line("  why", {{{finding.evidence}}}));
  section.lead.push_back(fact_line("  next", {{{finding.action}}}));
  const std::vector<Line> change =
      mapped(item.change(), [](const std::string& line) { return Line{{"    " + line}}; });
  if (change.empty()) return {section};
  return {section, {change}};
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
  const bool waits_for_gpu = std::ranges::any_of(overview.groups, [](const Group& group) {
    return std::ranges::any_of(group.runtime().work, [](const Work& work) {
      return kernel_op(work.main_row().event->name) == "_d2h_copy";
    });
  });
  if (waits_for_gpu)
    lines.push_back(
        note("The time of _d2h_copy is the wait for the GPU, whose kernels the delegate call only launches. "
             "A GPU profiler shows those kernels."));
  if (!profile.health.has_operator_events)
    lines.push_back(caution("The dump has no operator events, so only whole runs were looked at."));
  if (!profile.record && !profile.program)
    lines.push_back(
        note("Slow layers were not looked for, nor constant work, unfused attention or float weights. Add "
             "the .pte."));
  return lines;
}

Section closing_of(const Advice& advice) {
  Section closing;
  if (advice.overview == nullptr) {
    if (advice.findings.empty()) closing.lead = {{{"The program shows no known cause of slowness."}}};
    closing.notes = {
        note("No dump was given, so nothing is ranked by time, and slow layers were not looked for. "
             "`inspect record` makes one.")};
    return closing;
  }
  if (std::ranges::none_of(advice.findings, [](const Finding& finding) { return finding.stake.has_value(); }))
    closing.lead = {{{fmt::format("No {}known cause takes {:g}% of an inference or more.",
                                  advice.findings.empty() ? "" : "other ", 100 * advice.least_share)}}};
  closing.notes = blind_spots(*advice.overview);
  append(closing.notes, closing_section(*advice.overview).notes);
  return closing;
}

std::vector<Section> advice_sections(const Advice& advice, const Selection& selection) {
  std::vector<Section> sections(1);
  if (const Overview* overview = advice.overview) {
    for (const Group& group : overview->groups)
      sections.front().lead.push_back(latency_line(*overview, group));
  }
  const Selected chosen = select_rows(finding_items(advice), selection, {});
  for (const void* row : chosen.sheet.rows) {
    const auto& item = *static_cast<const FindingItem*>(row);
    append(sections,
           paragraphs_of(item, static_cast<std::size_t>(item.finding - advice.findings.data()) + 1));
  }
  sections.push_back(closing_of(advice));
  return sections;
}

}  // namespace

Advice advice_on(const Overview& overview, double least_share) {
  return {&overview, nullptr, least_share, advise(consultation(overview, least_share))};
}

Advice advice_on(const DescribedProgram& program, std::vector<const ProgramMethod*> methods,
                 const Recording* recording, double least_share) {
  return {nullptr, &program, least_share,
          advise({.program = program.program.get(),
                  .record = program.record.get(),
                  .release = recording != nullptr ? release_in(recording->conditions) : std::nullopt,
                  .least_share = least_share,
                  .size_text = advised_size,
                  .methods = std::move(methods)})};
}

Report advice_report(const Advice& advice, const Selection& selection) {
  const Overview* overview = advice.overview;
  Report report = {
      .command = "advise",
      .diagnostics = overview != nullptr ? overview->profile.diagnostics : advice.program->diagnostics,
      .head = std::vector{AdviceHead{overview}},
      .rows = [&] { return finding_items(advice); },
      .sections = [&] { return advice_sections(advice, selection); }};
  if (overview != nullptr) report.notes_on_figures = [overview] { return notes_on(*overview); };
  return report;
}

ReportSchema advice_schema() { return report_schema<AdviceHead, FindingItem>("advise", "advise"); }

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
