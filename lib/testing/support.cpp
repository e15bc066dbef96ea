#include "testing/support.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>

#include "cli/run.h"
#include "time/rollup.h"

namespace etinspect::testing {
namespace {

struct ScratchFolder {
  ScratchFolder() { REQUIRE(std::filesystem::create_directory(path)); }
  ~ScratchFolder() { std::filesystem::remove_all(path); }
  std::string path =
      (std::filesystem::temp_directory_path() / fmt::format("etinspect-{}", std::random_device()())).string();
  int files = 0;
};

}  // namespace

Arguments operator+(Arguments first, const Arguments& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string data(const std::string& name) { return ETINSPECT_TESTDATA "/" + name; }
std::string content_of(const std::string& path) { return std::string(Bytes::of_file(path).view()); }

std::string scratch(const std::string& content) {
  static ScratchFolder folder;
  std::string path = folder.path + "/" + std::to_string(folder.files++);
  std::ofstream(path, std::ios::binary) << content;
  return path;
}

Arguments linked(const std::string& name) {
  return {data(name + "/run.etdp"), "--etrecord", data(name + "/model.etrecord")};
}

Arguments with_values(const std::string& name) {
  return {data(name + "/debug.etdp"), "--etrecord", data(name + "/model.etrecord"), "--debug-buffer",
          data(name + "/debug.bin")};
}

Arguments made(const std::vector<MadeRun>& runs, const std::string& record) {
  const Arguments dump = {scratch(make_dump(runs))};
  return record.empty() ? dump : dump + Arguments{"--etrecord", scratch(record)};
}

std::string changed_record(const std::string& name,
                           const std::function<void(const std::string&, std::string&)>& change) {
  Entries entries = entries_of_zip(Bytes::of_file(data(name + "/model.etrecord")));
  for (auto& [entry, content] : entries) change(entry, content);
  return scratch(make_zip(entries));
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

Result inspect(const Arguments& arguments, const std::string& input, const Terminal& terminal) {
  std::istringstream in(input);
  std::ostringstream out;
  std::ostringstream err;
  const int status = run(arguments, {in, out, err, terminal});
  REQUIRE_THAT(err.str(), !says("internal error"));
  return {status, out.str(), err.str()};
}

Json report(const Arguments& arguments, int status, Expect expect) {
  const Result result = inspect(arguments + Arguments{"--json"});
  INFO(result.err);
  REQUIRE(result.status == status);
  Json document = Json::parse(result.out);
  INFO(join(arguments, " "));
  REQUIRE(document.at("rows").empty() == (expect == Expect::kNoRows));
  return document;
}

std::string refusal(const Arguments& arguments) {
  const Result result = inspect(arguments);
  INFO(result.out << result.err);
  REQUIRE(result.status == 2);
  CHECK(result.out.empty());
  CHECK(std::ranges::count(result.err, '\n') == 1);
  return result.err;
}

namespace {

Json matching(const Json& rows, const Json& wanted) {
  Json found = Json::array();
  for (const Json& row : rows) {
    bool matches = true;
    for (const auto& field : wanted.items()) matches = matches && row.at(field.key()) == field.value();
    if (matches) found.push_back(row);
  }
  return found;
}

}  // namespace

Json where(const Json& rows, const Json& wanted) {
  Json found = matching(rows, wanted);
  INFO(wanted.dump());
  REQUIRE(!found.empty());
  return found;
}

bool has_none(const Json& rows, const Json& wanted) {
  REQUIRE(!rows.empty());
  return matching(rows, wanted).empty();
}

Json only(const Json& rows, const Json& wanted) {
  const Json found = where(rows, wanted);
  INFO(wanted.dump());
  REQUIRE(found.size() == 1);
  return found.front();
}

Json column(const Json& rows, const std::string& field) {
  REQUIRE(!rows.empty());
  Json values = Json::array();
  for (const Json& row : rows) values.push_back(row.at(field));
  return values;
}

double sum(const Json& rows, const std::string& field) {
  double total = 0;
  for (const Json& value : column(rows, field)) total += value.is_null() ? 0 : value.get<double>();
  return total;
}

bool warns(const Json& document, std::string_view code) {
  return !matching(document.at("warnings"), {{"code", code}}).empty();
}

void check_times_add_up(const Arguments& profile) {
  const Json events = report(profile);
  for (const Json& block : where(events["blocks"], {{"name", "Execute"}, {"complete", true}})) {
    const Json rows = where(events["rows"], {{"block", block["id"]}});
    CHECK(sum(rows, "self") == close_to(only(rows, {{"name", "Method::execute"}})["avg"]));
    CHECK(sum(rows, "share") == close_to(1));
    CHECK(std::ranges::all_of(rows, [](const Json& row) {
      return !(number_in(row["self"]) < 0) && (row["parent"].is_null() || row["parent"] < row["id"]);
    }));
  }
  for (const std::string_view key : kByNames) {
    INFO("by " << key);
    const Json rows = report(profile + Arguments{"--by", std::string(key)})["rows"];
    for (const Json& group : events["summary"]) {
      CHECK(sum(where(rows, {{"method", group["method"]}, {"phase", group["phase"]}}), "self") ==
            close_to(group["avg"]));
    }
  }
  double folded = 0;
  std::istringstream stacks(inspect(profile + Arguments{"--format", "folded"}).out);
  for (std::string line; std::getline(stacks, line);) folded += std::stod(std::string(after_last(line, " ")));
  CHECK(folded == Approx(sum(report(Arguments{"runs"} + profile)["rows"], "latency") * 1e6).epsilon(1e-6));
}

}  // namespace etinspect::testing
