#include "cli/option_needs.h"

#include <algorithm>
#include <filesystem>

#include "base/diagnostic_kinds.h"
#include "base/error.h"
#include "base/text.h"

namespace etinspect {
namespace {

bool has_format(const CommandFacts& facts, std::initializer_list<Format> formats) {
  return std::ranges::count(formats, facts.options.output.format) > 0;
}

bool has_dumps(const CommandFacts& facts, const GivenOption& /*option*/) { return facts.read.has_dumps; }

bool labels_a_run(const CommandFacts& facts, const GivenOption& option) {
  // A label can also serve to leave runs out, as in `--phase cold=:3 --phase warm=3: --only warm`.
  if (!facts.read.has_dumps || !contains(option.value, "=") ||
      !facts.options.input.link.selection.only.empty())
    return true;
  return facts.read.labels.contains(std::string(before(option.value, "=")));
}

bool shows_extra_fields(const CommandFacts& facts, const GivenOption& option) {
  const Selection& selection = facts.options.output.selection;
  const auto is_shown = [&](const Field& field) {
    const bool is_chosen =
        selection.columns.empty()
            ? has_format(facts, {Format::kJson, Format::kNdjson, Format::kCsv, Format::kTsv})
            : std::ranges::count(selection.columns, field.name) > 0;
    return is_chosen && field.depends_on(option.name);
  };
  const auto is_in_head = [&](const Field& field) { return field.depends_on(option.name); };
  return std::ranges::any_of(facts.report.rows().fields, is_shown) ||
         (facts.options.output.format == Format::kJson &&
          std::ranges::any_of(facts.report.head.fields, is_in_head));
}

bool is_file_used(const CommandFacts& facts, const std::string& path) {
  if (path == "-" || facts.written.contains(path) || facts.read.paths.contains(path)) return true;
  // A folder is read file by file, and a file that is named twice is read under one of its names.
  return std::ranges::any_of(facts.read.paths, [&](const std::string& read) {
    std::error_code missing;
    return std::filesystem::equivalent(path, read, missing) ||
           std::filesystem::equivalent(path, std::filesystem::path(read).parent_path(), missing);
  });
}

}  // namespace

namespace need {

const Need kDumps = {has_dumps, "no dump is read"};
const Need kDumpsOrRefusal = {has_dumps, "it is about times, and no dump is read", true};

const Need kRuns = {has_dumps, "it chooses inferences, and no dump is read", true};

const Need kRunsOrMethods = {[](const CommandFacts& facts, const GivenOption&) {
                               return facts.read.has_dumps || facts.read.chose_methods;
                             },
                             "it chooses inferences, and no dump is read", true};

const Need kEtRecord = {[](const CommandFacts& facts, const GivenOption&) { return facts.read.has_etrecord; },
                        "no ETRecord is read", true};

const Need kTokenPhases = {
    [](const CommandFacts& facts, const GivenOption&) { return facts.read.has_token_phases; },
    "no run is known to be a language model's prefill or decode; see --phase"};

const Need kDifferentRecordings = {[](const CommandFacts& facts, const GivenOption&) {
                                     return facts.report.diagnostics.has(coded("other-conditions"));
                                   },
                                   "the recordings state no difference"};

const Need kLabelledRuns = {labels_a_run, "its slice has none of the inferences that count"};

const Need kRowsOrPage = {[](const CommandFacts& facts, const GivenOption&) {
                            return !has_format(facts, {Format::kTrace, Format::kFolded, Format::kPprof});
                          },
                          "this format has no place for it"};

const Need kRows = {
    [](const CommandFacts& facts, const GivenOption&) {
      return !has_format(facts, {Format::kTrace, Format::kFolded, Format::kPprof, Format::kHtml});
    },
    "it chooses rows, and this format has none"};

const Need kNoTrace = {[](const CommandFacts& facts, const GivenOption&) {
                         return facts.options.output.format != Format::kTrace;
                       },
                       "a trace shows every event as it ran"};

const Need kTable = {[](const CommandFacts& facts, const GivenOption&) {
                       return facts.options.output.format == Format::kTable;
                     },
                     "it is only for --format table"};

const Need kCsvOrTsv = {[](const CommandFacts& facts, const GivenOption&) {
                          return has_format(facts, {Format::kCsv, Format::kTsv});
                        },
                        "it is only for --format csv and tsv"};

const Need kStackTraces = {kEtRecord.is_met, "stack traces come from the ETRecord"};

const Need kExtraFields = {shows_extra_fields, "this output has none of the fields that it adds"};

}  // namespace need

std::vector<std::string> check_option_needs(const CommandFacts& facts) {
  std::vector<std::string> notes;
  for (const GivenOption& option : facts.options.given) {
    const auto unmet =
        std::ranges::find_if(option.needs, [&](const Need* need) { return !need->is_met(facts, option); });
    if (option.names_file && !is_file_used(facts, option.value)) {
      if (std::error_code missing; !std::filesystem::exists(option.value, missing))
        fail("{}: {}: no such file", option.name, option.value);
      if (unmet == option.needs.end())
        fail("{}: {} would not be read, since it has no use with these inputs", option.name, option.value);
    }
    if (unmet == option.needs.end()) continue;
    if ((*unmet)->refuses) fail("{} cannot be used here: {}", option.name, (*unmet)->reason);
    notes.push_back(fmt::format("{}{}{} has no effect: {}", option.name, option.value.empty() ? "" : " ",
                                option.value, (*unmet)->reason));
  }
  return notes;
}

}  // namespace etinspect
