#include <fmt/format.h>

#include <thread>

#include "testing/folders.h"

namespace etinspect::testing {
namespace {

/// Adds the dumps of seven processes, whose speeds differ by up to 0.6%, and a recording.json with `keys`.
void add_build(Entries& files, const std::string& folder, Ticks mm, const std::string& keys) {
  for (Ticks process = 0; process < 7; ++process) {
    const MadeRun run = kernel_run({{"add", 50'000 + 50 * process}, {"mm", mm + mm * process / 1000}});
    files.emplace_back(fmt::format("{}/{}.etdp", folder, process), make_dump(std::vector(3, run)));
  }
  files.emplace_back(folder + "/recording.json", fmt::format(R"({{"schema": 1, {}}})", keys));
}

std::string pair_folder(Ticks base, Ticks changed, const std::string& digests = "") {
  Entries files;
  add_build(files, "base", base, digests + R"("pair": "p")");
  add_build(files, "new", changed, digests + R"("pair": "p")");
  return folder_with(files);
}

std::string new_history() { return folder_with({{"notes.txt", ""}}) + "/history.ndjson"; }

}  // namespace

TEST_CASE("a history reads as its recordings did, and gates their drift", "[cli][trend]") {
  const Arguments pairs = {pair_folder(50'000, 53'000), pair_folder(53'000, 53'100),
                           pair_folder(53'100, 57'000)};
  const std::string history = new_history();
  for (std::size_t i = 0; i < pairs.size(); ++i)
    CHECK(inspect(
              {"trend", pairs[i], "--save", history, "--label", fmt::format("c{}", i), "--fail-above", "5%"})
              .status == (i < 2 ? 0 : 1));
  const Json saved = report({"trend", history})["rows"];
  const Json direct = report(Arguments{"trend"} + pairs)["rows"];
  CHECK(column(saved, "label") == Json{"c0", "c1", "c2"});
  CHECK(column(saved, "step") == Json{true, false, true});
  CHECK(column(saved, "layer") == column(direct, "layer"));
  CHECK_THAT(text_in(saved[2]["layer"]), says("mm"));
  CHECK(saved[2]["total_change"].get<double>() == Approx(0.07).margin(1e-3));
  CHECK(saved[2]["total_change"].get<double>() ==
        Approx(direct[2]["total_change"].get<double>()).margin(1e-6));
  CHECK(inspect({"trend", history, "--since", "c0", "--fail-above", "5%"}).status == 0);
  CHECK_THAT(text_in(report({"trend", history, "--by", "op"})["rows"][0]["key"]), says("mm"));
  CHECK_THAT(inspect({"trend", history}).out, says("+7.0% over 3 points") && says("2 steps"));
}

TEST_CASE("the parts that explain a trend come first, whichever way it went", "[cli][trend]") {
  for (const std::string& pair : {pair_folder(50'000, 60'000), pair_folder(60'000, 50'000)})
    CHECK_THAT(report({"trend", pair, "--by", "op"})["rows"][0]["key"], says("mm"));
}

TEST_CASE("other commands explain a pair's folder", "[cli]") {
  const std::string one_program = pair_folder(50'000, 50'000, R"("program_sha256": "ab",)");
  CHECK_THAT(inspect({"diff", one_program}).out, says("both builds ran the same .pte"));
  CHECK_THAT(inspect({"diff", pair_folder(50'000, 50'000)}).out, !says("same .pte"));
  CHECK_THAT(refusal({"runs", one_program}), says("holds two builds") && says("new"));
}

TEST_CASE("builds with one digest that took turns are no change", "[cli][trend]") {
  CHECK(report({"trend", pair_folder(50'000, 53'000, R"("program_sha256": "ab",)")})["rows"][0]["change"] ==
        0);
}

TEST_CASE("saving replaces a point only by its explicit label, and leaves other files alone",
          "[cli][trend]") {
  const std::string history = new_history();
  const std::string pair = pair_folder(50'000, 53'000);
  const std::string label = text_in(report({"trend", pair, "--save", history})["rows"][0]["label"]);
  CHECK(report({"trend", history, pair, "--save", history})["rows"].size() == 1);
  const Json again =
      report({"trend", pair_folder(50'000, 60'000), "--save", history, "--label", label})["rows"];
  CHECK(only(again, {{"label", label}})["change"] > 0.09);
  const std::string before = content_of(history);
  CHECK_THAT(refusal({"trend", pair, "--save", history}), says("already has another point"));
  CHECK(content_of(history) == before);
  const std::string notes = scratch("{\"mine\": 1}\n");
  CHECK_THAT(refusal({"trend", pair, "--save", notes}), says("is no point of a history"));
  CHECK(content_of(notes) == "{\"mine\": 1}\n");
}

TEST_CASE("jobs that save at once lose nothing", "[cli][trend]") {
  const std::string history = new_history();
  const std::string pair = pair_folder(50'000, 53'000);
  std::vector<std::thread> jobs;
  jobs.reserve(6);
  for (int job = 0; job < 6; ++job)
    jobs.emplace_back([&, job] {
      inspect({"trend", pair, "--save", history, "--label", std::to_string(job)});
    });
  for (std::thread& job : jobs) job.join();
  CHECK(report({"trend", history})["rows"].size() == 6);
}

TEST_CASE("a sweep is ordered by its values, and says what gains nothing from threads", "[cli][trend]") {
  Entries files;
  add_build(files, "a", 100'000, R"("threads": 4)");
  add_build(files, "b", 400'000, R"("threads": 1)");
  const std::string sweep = folder_with(files);
  const Json document = report({"trend", sweep, "--strict"});
  CHECK(column(document["rows"], "threads") == Json{1, 4});
  CHECK(document["sweep"] == "threads");
  CHECK_THAT(inspect({"trend", sweep}).out,
             says("3.00× the speed with 4 as with 1") && says("no gain   add"));
  CHECK(warns(report({"trend", sweep + "/a", sweep + "/b"}), "unlike-recordings"));
}

TEST_CASE("folders of commits are read in natural order, and namesakes are told apart", "[cli][trend]") {
  Entries files;
  for (const char* name : {"x/v9", "x/v10", "y/v9"}) add_build(files, name, 50'000, R"("threads": 1)");
  const std::string folder = folder_with(files);
  CHECK(column(report({"trend", folder + "/x", folder + "/y/v9/"})["rows"], "label") ==
        Json{"x/v9", "v10", "y/v9"});
}

}  // namespace etinspect::testing
