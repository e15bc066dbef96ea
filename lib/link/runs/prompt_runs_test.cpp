#include "link/runs/prompt_runs.h"

#include "testing/support.h"

namespace etinspect::testing {
namespace {

/// "Pp..P.": a prompt's first call, its other calls, and steps.
std::string spelled_roles(const std::vector<RunRole>& roles) {
  std::string text;
  for (const RunRole role : roles)
    text += role == RunRole::kStartsPrompt ? 'P' : role == RunRole::kStep ? '.' : 'p';
  return text;
}

std::string guessed_roles(std::size_t chunks, const std::vector<double>& slowness) {
  return spelled_roles(roles_from_times(chunks, slowness));
}

}  // namespace

TEST_CASE("with only times, a prompt is the first run and any far slower than the last steps", "[phases]") {
  CHECK(guessed_roles(0, {1, 1, 1}) == "P..");
  CHECK(guessed_roles(0, {20, 2.5, 1, 1, 20, 1}) == "Pp..P.");
  CHECK(guessed_roles(0, {20, 1, 2.9, 1}) == "P...");
  // Steps that grow to nine times their length start no prompt, and a real one still shows after them.
  CHECK(guessed_roles(0, {8, 1, 1, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 9, 40, 1}) == "P............P.");
}

TEST_CASE("a known number of chunks ends a prompt, however slow the first step is", "[phases]") {
  CHECK(guessed_roles(1, {20, 4, 1, 1, 20, 4, 1}) == "P...P..");
  CHECK(guessed_roles(2, {20, 1, 1, 20, 1, 1}) == "Pp.Pp.");
  CHECK(guessed_roles(1, {20, 19, 21}) == "PPP");
  CHECK(starts_with_two_chunks(std::vector<double>{20, 18, 1}));
  CHECK_FALSE(starts_with_two_chunks(std::vector<double>{20, 4, 1}));
}

TEST_CASE("a runner's counts give the chunks, where they add up and the times agree", "[phases]") {
  const auto roles = [](const std::vector<Generation>& printed, const std::vector<double>& slowness) {
    return spelled_roles(roles_from_counts(printed, slowness));
  };
  CHECK(roles({{3, 2}}, {1, 1, 1, 1, 1}) == "Ppp..");
  CHECK(roles({{140, 1}, {5, 2}}, {20, 2, 1, 1, 1, 1}) == "Pp.P..");
  CHECK(roles({{9, 0}, {9, 0}}, {1, 1}) == "PP");
  CHECK(roles({{2, 1}}, {1, 1, 1, 1}).empty());
  CHECK(roles({{140, 1}}, {20, 1, 20, 1}).empty());
}

TEST_CASE("equal generations are found by their period, which one slow run does not change", "[phases]") {
  const auto roles = [](std::size_t chunks, const std::vector<double>& slowness) {
    return spelled_roles(roles_of_equal_generations(chunks, slowness));
  };
  CHECK(roles(2, {9, 1, 1, 1, 2, 1, 1, 30, 2, 1, 1, 1}) == "Pp..Pp..Pp..");
  CHECK(roles(1, {9, 1, 30, 1, 1, 1}) == "P.....");
  CHECK(roles(3, {1, 1}) == "Pp");
}

}  // namespace etinspect::testing
