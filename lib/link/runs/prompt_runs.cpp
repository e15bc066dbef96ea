#include "link/runs/prompt_runs.h"

#include <algorithm>
#include <numeric>

#include "base/statistics.h"

namespace etinspect {
namespace {

// Both thresholds are multiples of a decode step's time. A shared machine can halve its speed, so a prompt
// must be more than twice as slow to be recognised. A prompt's last chunk can be short, so the threshold for
// continuing a prompt is lower.
constexpr double kSlownessToStartPrompt = 3;
constexpr double kSlownessToContinuePrompt = 2.2;

void add_generation(std::vector<RunRole>& roles, std::size_t chunks, std::size_t steps) {
  if (chunks > 0) {
    roles.push_back(RunRole::kStartsPrompt);
    roles.insert(roles.end(), chunks - 1, RunRole::kContinuesPrompt);
  }
  roles.insert(roles.end(), steps, RunRole::kStep);
}

/// False if a run inside a prompt is far slower than the run before it. A prompt's chunks never grow, so the
/// token counts then belong to another recording.
bool agrees_with_times(const std::vector<RunRole>& roles, std::span<const double> slowness) {
  for (std::size_t i = 1; i < roles.size(); ++i) {
    if (roles[i] == RunRole::kContinuesPrompt && slowness[i] > 2 * kSlownessToStartPrompt * slowness[i - 1])
      return false;
  }
  return true;
}

}  // namespace

std::vector<RunRole> roles_from_counts(const std::vector<Generation>& generations,
                                       std::span<const double> slowness) {
  const std::size_t runs = slowness.size();
  if (generations.size() > runs ||
      std::ranges::any_of(generations, [&](const Generation& each) { return each.decode_steps >= runs; }))
    return {};
  const auto chunks_of = [&](const Generation& each, std::size_t size) {
    return std::min(each.prompt_tokens / size + (each.prompt_tokens % size == 0 ? 0 : 1), runs + 1);
  };
  const auto runs_at = [&](std::size_t size) {
    std::size_t count = 0;
    for (const Generation& each : generations) count += chunks_of(each, size) + each.decode_steps;
    return count;
  };
  // Larger chunks take fewer runs, so bisection finds the smallest chunk that takes no more than there are.
  std::size_t size = 1;
  for (std::size_t largest = std::size_t{1} << 30U; size < largest;) {
    const std::size_t middle = std::midpoint(size, largest);
    if (runs_at(middle) > runs) {
      size = middle + 1;
    } else {
      largest = middle;
    }
  }
  if (runs_at(size) != runs) return {};
  std::vector<RunRole> roles;
  for (const Generation& each : generations) add_generation(roles, chunks_of(each, size), each.decode_steps);
  return agrees_with_times(roles, slowness) ? roles : std::vector<RunRole>();
}

std::vector<RunRole> roles_of_equal_generations(std::size_t chunks, std::span<const double> slowness) {
  const std::size_t runs = slowness.size();
  // Finds the shortest generation length at which over two thirds of the later generations start with a slow
  // run. The fixed period is evidence too, so a lower threshold is enough here. Half the true length fails
  // the test, since every other start is then a decode step.
  constexpr double kSlowerThanStep = 1.5;
  const auto recurs_every = [&](std::size_t length) {
    std::size_t slow = 0;
    for (std::size_t start = length; start < runs; start += length)
      slow += slowness[start] > kSlowerThanStep ? 1 : 0;
    return 3 * slow > 2 * (runs / length - 1);
  };
  chunks = std::min(chunks, runs);
  std::size_t length = std::min(chunks + 1, runs);
  while (length < runs && (runs % length != 0 || !recurs_every(length))) ++length;
  std::vector<RunRole> roles;
  while (roles.size() < runs) add_generation(roles, chunks, length - chunks);
  return roles;
}

std::vector<RunRole> roles_from_times(std::size_t chunks, std::span<const double> slowness) {
  // Steps get slower as the context fills, so each run is measured against the last few.
  constexpr std::size_t kRecentSteps = 5;
  std::vector<double> recent;
  std::vector<RunRole> roles;
  std::size_t in_prompt = 0;
  for (const double run : slowness) {
    const double step = recent.empty() ? 1 : std::max(median(recent), 1.0);
    if (in_prompt > 0 && (chunks > 0 ? in_prompt < chunks : run > kSlownessToContinuePrompt)) {
      roles.push_back(RunRole::kContinuesPrompt);
      ++in_prompt;
    } else if (roles.empty() ||
               (run > kSlownessToStartPrompt * step && (in_prompt == 0 || run > slowness[0] / 2))) {
      // Right after a prompt, only a run nearly as slow as the first prompt starts another: a first step is
      // often slow, since backends plan their memory again for the new shapes.
      roles.push_back(RunRole::kStartsPrompt);
      in_prompt = 1;
      recent.clear();
    } else {
      roles.push_back(RunRole::kStep);
      if (in_prompt == 0) recent.push_back(run);
      if (recent.size() > kRecentSteps) recent.erase(recent.begin());
      in_prompt = 0;
    }
  }
  return roles;
}

bool starts_with_two_chunks(std::span<const double> slowness) {
  return slowness.size() > 2 && slowness[1] > kSlownessToStartPrompt && slowness[1] > slowness[0] / 2;
}

}  // namespace etinspect
