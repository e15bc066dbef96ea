#include "link/runs/phases.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <unordered_map>

#include "base/lists.h"
#include "base/statistics.h"
#include "base/text.h"
#include "ops/operators.h"

namespace etinspect {
namespace {

using Inferences = std::vector<LabelledRun*>;

void set_phase(LabelledRun& run, std::string_view phase) {
  run.phase = phase;
  run.has_found_phase = true;
}

/// For each run, how many times as long as usual most of its kernels took, weighted by their usual time. A
/// stall hits one kernel and leaves this alone; a prompt of many tokens raises it.
std::vector<double> slowness_of(const Inferences& runs, const std::vector<Calls>& calls) {
  std::vector<std::vector<std::pair<double, double>>> ratios(runs.size());
  std::map<std::uint32_t, std::vector<std::size_t>> by_layout;
  for (std::size_t i = 0; i < runs.size(); ++i) by_layout[runs[i]->run->layout].push_back(i);
  // A few dozen kernels say as much as thousands.
  constexpr std::size_t kMostKernels = 64;
  std::unordered_map<EventId, double> usual;
  // A backend can log other kernels for a prompt, so the commonest layout sets what is usual.
  const auto& [commonest, members] =
      *std::ranges::max_element(by_layout, {}, [](const auto& entry) { return entry.second.size(); });
  const Calls& common = calls[commonest];
  const std::size_t stride = common.by_instruction.size() / kMostKernels / 4 * 2 + 1;
  std::size_t seen = 0;
  for (const auto& [id, call] : common.by_instruction) {
    if (!call.event || seen++ % stride != 0) continue;
    const Column& column = common.layout.columns[*call.event];
    std::vector<Ticks> ticks;
    for (const std::size_t i : members) ticks.push_back(column.ticks[runs[i]->run->row]);
    // The lower quartile is a decode step's even where most runs are chunks of a prompt.
    const auto quartile = ticks.begin() + static_cast<std::ptrdiff_t>((ticks.size() - 1) / 4);
    std::ranges::nth_element(ticks, quartile);
    if (*quartile > 0) usual[column.event] = static_cast<double>(*quartile);
  }
  for (const auto& [layout, positions] : by_layout) {
    for (const Column& column : calls[layout].layout.columns) {
      const auto found = usual.find(column.event);
      if (found == usual.end()) continue;
      for (const std::size_t i : positions)
        ratios[i].emplace_back(static_cast<double>(column.ticks[runs[i]->run->row]) / found->second,
                               found->second);
    }
  }
  return mapped(ratios, weighted_median);
}

// A shared machine changes its speed by up to twice, and a prompt's last chunk can be short.
constexpr double kStartsPrompt = 3;
constexpr double kContinuesPrompt = 2.2;

/// For each run, whether it is a prompt's, if some size of chunk makes the runner's counts add up to `runs`.
std::vector<bool> prompt_runs_by_count(const std::vector<Generation>& generations, std::size_t runs) {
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
  std::vector<bool> is_prompt;
  for (const Generation& each : generations) {
    is_prompt.insert(is_prompt.end(), chunks_of(each, size), true);
    is_prompt.insert(is_prompt.end(), each.decode_steps, false);
  }
  return is_prompt;
}

/// A prompt's chunks never grow, so a far slower one after a step's time starts another prompt.
bool agrees_with_times(const std::vector<bool>& is_prompt, const std::vector<double>& slowness) {
  for (std::size_t i = 1; i < is_prompt.size(); ++i) {
    if (is_prompt[i - 1] && is_prompt[i] && slowness[i] > 2 * kStartsPrompt * slowness[i - 1]) return false;
  }
  return !is_prompt.empty();
}

void split_into_phases(const Inferences& runs, const Dump& dump, const std::vector<Calls>& calls,
                       std::size_t chunks) {
  const std::vector<double> slowness = slowness_of(runs, calls);
  // The runner's own counts also find a prompt that was fed one token at a time.
  if (const std::vector<bool> is_prompt = prompt_runs_by_count(dump.generations, runs.size());
      chunks == 0 && agrees_with_times(is_prompt, slowness)) {
    for (std::size_t i = 0; i < runs.size(); ++i) set_phase(*runs[i], is_prompt[i] ? kPrefill : kDecode);
    return;
  }
  std::size_t in_prompt = 0;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const bool continues =
        in_prompt > 0 && (chunks > 1 ? in_prompt < chunks : slowness[i] > kContinuesPrompt);
    in_prompt = continues ? in_prompt + 1 : i == 0 || slowness[i] > kStartsPrompt ? 1 : 0;
    set_phase(*runs[i], in_prompt > 0 ? kPrefill : kDecode);
  }
}

/// The method that takes the prompt, if `a` and `b` are such a pair. An embedding that runs before every
/// step of its decoder is not.
const Inferences* prompt_method(const Inferences& a, const Inferences& b) {
  const auto is_named = [](const Inferences& runs) {
    return contains(lower(runs.front()->known_method().value_or("")), kPrefill);
  };
  if (is_named(a) != is_named(b)) return is_named(a) ? &a : &b;
  const auto [first, second] = std::minmax({&a, &b}, [](const Inferences* x, const Inferences* y) {
    return x->front()->number < y->front()->number;
  });
  return first->size() * 2 <= second->size() ? first : nullptr;
}

}  // namespace

bool writes_kv_cache(std::string_view kernel_name) {
  constexpr std::array<std::string_view, 3> kKernels = {"update_cache", "update_cache_with_indices",
                                                        "sdpa_with_kv_cache"};
  return std::ranges::count(kKernels, kernel_op(kernel_name)) > 0;
}

void find_phases(std::span<LabelledRun> runs, const Dump& dump, const std::vector<Calls>& calls,
                 const PhaseOptions& options) {
  using Mode = PhaseOptions::Mode;
  std::map<std::optional<std::string>, Inferences> by_method;
  for (LabelledRun& run : runs) {
    if (run.kind == BlockKind::kInference) by_method[run.known_method()].push_back(&run);
  }
  std::vector<const Inferences*> cached;
  for (const auto& [method, inferences] : by_method) {
    const auto writes = [](const auto& entry) { return writes_kv_cache(entry.second.kernel_name); };
    if (options.cached_methods.contains(method.value_or("")) ||
        std::ranges::any_of(calls[inferences.back()->run->layout].by_instruction, writes))
      cached.push_back(&inferences);
  }
  if (by_method.empty() || (cached.empty() && options.mode != Mode::kAlways)) return;
  if (const Inferences* prompt = by_method.size() == 2
                                     ? prompt_method(by_method.begin()->second, by_method.rbegin()->second)
                                     : nullptr) {
    // Two methods are apart as it is.
    if (options.mode == Mode::kSplitCached) return;
    for (const auto& [method, inferences] : by_method) {
      for (LabelledRun* run : inferences) set_phase(*run, &inferences == prompt ? kPrefill : kDecode);
    }
    return;
  }
  if (cached.empty())
    cached = {&std::ranges::max_element(by_method, {}, [](const auto& entry) {
                 return entry.second.size();
               })->second};
  for (const Inferences* inferences : cached)
    split_into_phases(*inferences, dump, calls, options.prompt_chunks.size());
}

}  // namespace etinspect
