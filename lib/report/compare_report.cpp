#include "report/compare_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "report/gate_fields.h"
#include "report/overview.h"
#include "report/value_fields.h"

namespace etinspect {
namespace {

Json compared_row(const ComparedValue& row, bool with_stack) {
  Json covers = Json::array();
  for (const Node* node : row.covers) covers.push_back(node->name);
  const Metrics& metrics = row.metrics;
  return value_fields(*row.pair->run, *row.pair->value, with_stack)
      .number("mse", metrics.mse)
      .number("l1", metrics.l1)
      .number("max_abs", metrics.max_abs)
      .number("snr", metrics.snr)
      .number("cosine", metrics.cosine)
      .add("dequantized", row.pair->actual.quantization || row.pair->expected.quantization)
      .add("covers", std::move(covers))
      .text("problem", metrics.problem)
      .maybe("pass", row.passed)
      .done();
}

Rows compared_rows(const ValueComparison& comparison, bool with_stacks) {
  Rows rows;
  rows.reserve(comparison.values.size());
  for (const ComparedValue& row : comparison.values) rows.push_back(compared_row(row, with_stacks));
  return rows;
}

Json compare_head(const ValueComparison& comparison, bool with_stacks) {
  Json unmatched = Json::array();
  for (const Pairing::Unmatched& each : comparison.pairing->unmatched) {
    unmatched.push_back(
        Fields(4)
            .add("name", each.name)
            .add("side", each.value != nullptr ? "dump" : "against")
            .maybe("instruction", each.value != nullptr ? each.value->instruction : std::nullopt)
            .add("reason", each.reason)
            .done());
  }
  const std::optional<std::size_t> first = comparison.first_divergence;
  return Fields()
      .add("pass", comparison.is_gate ? passed_json(comparison.outcome()) : Json())
      .add("first_divergence", first ? compared_row(comparison.values[*first], with_stacks) : Json())
      .add("unmatched", std::move(unmatched))
      .done();
}

std::string snr_text(double snr) {
  return std::isinf(snr) && snr > 0 ? "exact" : std::isnan(snr) ? "" : fmt::format("{:.1f} dB", snr);
}

std::vector<Line> divergence_lines(const ValueComparison& comparison) {
  if (comparison.outcome() == Outcome::kUndecided)
    return {fact_line("diverges", {{{"undecided", Style::kCaution}, {": a result stayed unmatched"}}})};
  if (!comparison.first_divergence) {
    const std::string bound = comparison.is_gate ? "every value is within the tolerances"
                                                 : fmt::format("no value is under {:g} dB", kDivergedBelow);
    return {fact_line("diverges", {{{"nowhere", Style::kGood}, {": " + bound}}})};
  }
  const ComparedValue& first = comparison.values[*comparison.first_divergence];
  const std::string error = fmt::format("SNR {}, largest error {}", snr_text(first.metrics.snr),
                                        plain_number(first.metrics.max_abs));
  std::vector<Line> lines = {fact_line(
      "diverges", {{{"first at "}, {first.pair->value->name.value_or("an unnamed value"), Style::kBad}},
                   {{first.metrics.problem.empty() ? error : first.metrics.problem}}})};
  for (Line& line : blame_lines(first.covers)) lines.push_back(std::move(line));
  return lines;
}

std::vector<Line> unmatched_lines(const Pairing& pairing) {
  constexpr std::size_t kListed = 3;
  std::map<std::string_view, std::vector<std::string>> by_reason;
  for (const Pairing::Unmatched& each : pairing.unmatched) by_reason[each.reason].push_back(each.name);
  std::vector<Line> lines;
  for (auto& [reason, names] : by_reason) {
    const std::size_t count = names.size();
    names.resize(std::min(count, kListed));
    lines.push_back(note(fmt::format("{} unmatched, as {} ({}{}).", count, reason, join(names, ", "),
                                     count > kListed ? ", …" : "")));
  }
  return lines;
}

std::vector<Section> compare_sections(const ValueComparison& comparison) {
  const Pairing& pairing = *comparison.pairing;
  const bool several_runs = pairing.pairs.front().run != pairing.pairs.back().run;
  Section section{
      divergence_lines(comparison), {{}, compared_rows(comparison, false)}, unmatched_lines(pairing)};
  const std::string run =
      several_runs ? "" : fmt::format(" of run {}", pairing.pairs.front().run->run.number);
  section.lead.push_back(fact_line(
      "compared",
      {{{fmt::format("{}{} with {}", counted(pairing.pairs.size(), "value"), run, pairing.against)}}}));
  // The table goes on for a while past the first divergence.
  section.table.default_top = comparison.first_divergence.value_or(0) + 60;
  const auto error_bar = [](const Json& row) -> Text {
    // From float32's own rounding, at about 140 dB, to noise as strong as the signal.
    const double snr = number_in(member(row, "snr"));
    if (std::isnan(snr)) return {};
    return {"", snr < kDivergedBelow ? Style::kCaution : Style::kAccent, std::clamp(1 - snr / 140, 0.0, 1.0)};
  };
  const auto verdict = [](const Json& row) -> Text {
    if (member(row, "problem").is_string())
      return {std::string(before(text_in(member(row, "problem")), " ")), Style::kBad};
    return {member(row, "pass") == false ? "FAIL" : "", Style::kBad};
  };
  const auto nodes = [](const Json& row) {
    return Text{member(row, "covers").size() > 1 ? std::to_string(member(row, "covers").size()) : "",
                Style::kDim};
  };
  std::vector<TableColumn>& columns = section.table.columns;
  if (several_runs) columns.push_back(number_column("run", "run"));
  columns.insert(
      columns.end(),
      {value_name_column(),
       module_column(1),
       {"SNR", Fit::kFigure, [](const Json& row) { return Text{snr_text(number_in(member(row, "snr")))}; }},
       {"error", Fit::kWhole, error_bar},
       number_column("max", "max_abs"),
       number_column("mse", "mse", 5),
       {"cosine", Fit::kFigure,
        [](const Json& row) {
          return Text{member(row, "cosine").is_number()
                          ? fmt::format("{:.6f}", number_in(member(row, "cosine")))
                          : ""};
        },
        4},
       {"nodes", Fit::kFigure, nodes, 2},
       source_column(3),
       {"", Fit::kWhole, verdict}});
  return {section};
}

}  // namespace

Report compare_report(const ValueComparison& comparison, const ReportOptions& options) {
  return {
      .command = "compare",
      .warnings = comparison.pairing->warnings,
      .head = [&comparison, options] { return compare_head(comparison, options.stacks); },
      .rows = [&comparison, options] { return compared_rows(comparison, options.stacks); },
      .sections = [&comparison] { return compare_sections(comparison); },
  };
}

}  // namespace etinspect
