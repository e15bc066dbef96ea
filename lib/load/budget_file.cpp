// JSON, plus what people add to it: comments (`//`, `#`, `/* */`), trailing commas and any encoding that
// an editor saves. schemas/budget.schema.json describes the content.
#include "load/budget_file.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "load/container/encodings.h"
#include "load/container/file_kind.h"

namespace etinspect {
namespace {

struct Source {
  /// Strict JSON. Comments and trailing commas became spaces, so every character keeps its line and column.
  std::string json;
  /// The line of each key, in the order of the text.
  std::vector<std::size_t> key_lines;
};

class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(source_.json = text) {}

  Source scan() {
    for (std::size_t i = 0; i < text_.size(); ++i) {
      if (text_[i] == '\r' && text_[i + 1] != '\n') text_[i] = '\n';
    }
    while (at_ < text_.size()) {
      const std::string_view rest = std::string_view(text_).substr(at_);
      if (rest.starts_with("//") || rest.starts_with('#')) {
        blank(before(rest, "\n").size());
      } else if (rest.starts_with("/*")) {
        if (!contains(rest.substr(2), "*/")) fail("line {}: this comment never ends", line_);
        blank(rest.find("*/", 2) + 2);
      } else if (rest.starts_with("\u00A0")) {
        blank(2);
      } else if (rest.starts_with("\u201C") || rest.starts_with("\u201D") || rest.starts_with('\'')) {
        fail("line {}: JSON needs straight double quotes (\")", line_);
      } else {
        take_token();
      }
    }
    return std::move(source_);
  }

 private:
  void blank(std::size_t count) {
    for (; count > 0; --count, ++at_) {
      if (text_[at_] == '\n') ++line_;
      if (text_[at_] != '\n') text_[at_] = ' ';
    }
  }

  void take_token() {
    const std::size_t start = at_;
    const char c = text_[at_++];
    if (c == '\n') ++line_;
    if (c == ' ' || c == '\t' || c == '\r' || c == '\n') return;
    if (c == '\0') fail("line {}: is not text", line_);
    if (c == '"') {
      while (at_ < text_.size() && text_[at_] != '"' && text_[at_] != '\n') at_ += text_[at_] == '\\' ? 2 : 1;
      if (at_ >= text_.size() || text_[at_++] != '"') fail("line {}: this string never ends", line_);
      last_string_ = text_.substr(start, at_ - start);
    }
    if (c == '{') open_keys_.emplace_back();
    if (c == '}' && !open_keys_.empty()) open_keys_.pop_back();
    if (c == ':' && !open_keys_.empty()) {
      // Rejects a repeated key, since a JSON parser would silently keep only the last value.
      if (!open_keys_.back().insert(lower(last_string_)).second)
        fail("line {}: the key {} is given twice", line_, last_string_);
      source_.key_lines.push_back(line_);
    }
    if ((c == '}' || c == ']') && text_[last_token_] == ',') text_[last_token_] = ' ';
    last_token_ = start;
  }

  Source source_;
  std::string& text_;
  std::size_t at_ = 0;
  std::size_t line_ = 1;
  std::size_t last_token_ = 0;
  std::string last_string_;
  std::vector<std::set<std::string>> open_keys_;
};

std::optional<double> percentile_of(std::string_view statistic) {
  if (statistic == "avg" || statistic == "mean") return std::nullopt;
  if (statistic == "min") return 0;
  if (statistic == "median") return 0.5;
  if (statistic == "max") return 1;
  const auto number = statistic.starts_with('p') ? parse_number<double>(statistic.substr(1)) : std::nullopt;
  if (number && *number >= 0 && *number <= 100) return *number / 100;
  fail("'{}' is not a statistic; use min, avg, max or a percentile such as p90", statistic);
}

std::vector<std::string> subjects_of(Measure measure) {
  switch (measure) {
    case Measure::kTokens: return {"prefill", "decode"};
    case Measure::kSize: return {"file", "total"};
    case Measure::kMemory: return {"planned", "heap"};
    case Measure::kCount: return {"partitions", "kernel_calls", "macs", "float_macs"};
    default: return {};
  }
}

void check_parts_agree(const Rule& rule) {
  const std::string_view measure = name_of(rule.measure);
  if (const auto subjects = subjects_of(rule.measure);
      !subjects.empty() && std::ranges::count(subjects, rule.subject) == 0)
    fail("'{}' takes '{}', not '{}'", measure, join(subjects, "' or '"), rule.subject);
  if (rule.limit.is_percentage && !has_share(rule.measure))
    fail("a {} limit cannot be a percentage", measure);
  if (!rule.statistic.empty() && !has_share(rule.measure))
    fail("'statistic' goes with a module, an op or a backend");
  if (rule.limit.is_rate != (rule.measure == Measure::kTokens))
    fail("a limit such as 40/s goes with 'tokens', and only that");
  if (rule.phase && (is_static(rule.measure) || rule.measure == Measure::kTokens))
    fail("a {} rule has no 'phase'", measure);
  if (rule.method && rule.measure == Measure::kSize) fail("a size rule has no 'method'");
  const Unit unit = rule.measure == Measure::kCount ? Unit::kCount : Unit::kBytes;
  if (is_static(rule.measure) && rule.limit.unit.value_or(unit) != unit)
    fail("a {} limit cannot be in {}", measure, name_of(*rule.limit.unit));
}

class BudgetReader {
 public:
  BudgetReader(std::string name, std::vector<std::size_t> key_lines)
      : name_(std::move(name)), key_lines_(std::move(key_lines)) {}

  Budget read(const Json& document) {
    if (!document.is_object()) fail(R"({}: a budget is an object: {{"rules": [...]}})", name_);
    Budget budget;
    for (const auto& item : document.items()) {
      const std::string place = next_place();
      const std::string key = lower(trim(item.key()));
      if (key == "rules" && item.value().is_array()) {
        for (const Json& rule : item.value()) budget.push_back(read_rule(rule, budget.size() + 1));
      } else if (key == "rules") {
        fail("{}: 'rules' must be a list", place);
      } else if (key == "schema") {
        if (item.value() != 1 && item.value() != "1")
          fail("{}: schema {} is unknown; this version reads 1", place, json_text(item.value()));
      } else if ((key != "$schema" && key != "checksum") || !item.value().is_string()) {
        fail("{}: unknown key '{}'{}", place, item.key(), suggestion(key, {"rules", "schema"}));
      }
    }
    if (budget.empty()) fail("{}: has no rules, and so could never fail", name_);
    return budget;
  }

 private:
  /// The file and line of the next key, for error messages. `key_lines_` is in the order of the text, and so
  /// is the reader's walk. The walk cannot skip a key, since any unexpected nested object is an error.
  std::string next_place() {
    return fmt::format("{}: line {}", name_, next_key_ < key_lines_.size() ? key_lines_[next_key_++] : 1);
  }

  Rule read_rule(const Json& entry, std::size_t number) {
    if (!entry.is_object() || entry.empty()) {
      fail(R"({}: rule {} is not a rule such as {{"latency": "p90", "max": "12ms"}})", name_, number);
    }
    Rule rule;
    bool has_measure = false;
    for (const auto& item : entry.items()) {
      const std::string place = next_place();
      if (rule.place.empty()) rule.place = place;
      within(place, [&] { read_field(lower(trim(item.key())), item.value(), rule, has_measure); });
    }
    if (!has_measure)
      fail("{}: the rule has no measure: {}", rule.place,
           join({kMeasureNames.begin(), kMeasureNames.end()}, ", "));
    if (rule.limit_text.empty()) fail("{}: the rule has no 'max' or 'min'", rule.place);
    within(rule.place, [&] { check_parts_agree(rule); });
    return rule;
  }

  static void read_field(const std::string& key, const Json& value, Rule& rule, bool& has_measure) {
    const auto* measure = std::ranges::find(kMeasureNames, key);
    const bool is_limit = key == "max" || key == "min";
    if (measure == kMeasureNames.end() && !is_limit && key != "method" && key != "phase" &&
        key != "statistic") {
      std::vector<std::string> known = {"max", "min", "method", "phase", "statistic"};
      known.insert(known.end(), kMeasureNames.begin(), kMeasureNames.end());
      fail("unknown key '{}'{}", key, suggestion(key, known));
    }
    if (!value.is_string() && !(is_limit && value.is_number())) fail("'{}' must be text in quotes", key);
    const std::string text(trim(text_in(value, json_text(value))));
    if (is_limit) {
      if (!rule.limit_text.empty()) fail("a rule has one of 'max' and 'min'; write two rules for a range");
      rule.is_maximum = key == "max";
      rule.limit = parse_quantity(text);
      rule.limit_text = text;
    } else if (key == "statistic") {
      rule.statistic = lower(text);
      rule.percentile = percentile_of(rule.statistic);
    } else if (measure == kMeasureNames.end()) {
      (key == "method" ? rule.method : rule.phase) = text;
    } else {
      if (std::exchange(has_measure, true))
        fail("a rule has one measure, but this has '{}' and '{}'", name_of(rule.measure), key);
      rule.measure = static_cast<Measure>(measure - kMeasureNames.begin());
      const bool is_statistic = rule.measure == Measure::kLatency || rule.measure == Measure::kLoad;
      rule.subject = is_statistic || !subjects_of(rule.measure).empty() ? lower(text) : text;
      if (is_statistic) rule.percentile = percentile_of(rule.subject);
    }
  }

  std::string name_;
  std::vector<std::size_t> key_lines_;
  std::size_t next_key_ = 0;
};

}  // namespace

Budget read_budget(const std::string& name, const Bytes& file) {
  Source source;
  const Json document = within(name, [&] {
    const FileKind kind = kind_of(file.view());
    if (kind != FileKind::kJson && kind != FileKind::kOther) refuse_kind(file.view(), "a budget");
    const Bytes text = decode_typed_text(file);
    if (kind_of(text.view()) == FileKind::kEmpty) refuse_kind(text.view(), "a budget");
    source = Scanner(text.view()).scan();
    return parse_json(source.json);
  });
  return BudgetReader(name, std::move(source.key_lines)).read(document);
}

std::string budget_text(const Budget& budget) {
  std::vector<std::string> lines;
  for (const Rule& rule : budget) {
    std::string line =
        fmt::format(R"(  {{"{}": {}, "{}": {})", name_of(rule.measure), json_text(rule.subject),
                    rule.is_maximum ? "max" : "min", json_text(rule.limit_text));
    if (!rule.statistic.empty()) line += fmt::format(R"(, "statistic": {})", json_text(rule.statistic));
    if (rule.method) line += fmt::format(R"(, "method": {})", json_text(*rule.method));
    if (rule.phase) line += fmt::format(R"(, "phase": {})", json_text(*rule.phase));
    lines.push_back(line + "}");
  }
  return "{\"schema\": 1, \"rules\": [\n" + join(lines, ",\n") + "\n]}\n";
}

}  // namespace etinspect
