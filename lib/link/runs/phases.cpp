#include "link/runs/phases.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/lists.h"
#include "base/text.h"
#include "link/runs/prompt_runs.h"
#include "link/runs/slowness.h"
#include "ops/operators.h"

namespace etinspect {
namespace {

/// The complete inferences of one method, in order.
using MethodRuns = std::vector<LabelledRun*>;

void set_found_phase(LabelledRun& run, std::string_view phase) {
  run.phase = phase;
  run.has_found_phase = true;
}

bool take_recorded_phases(std::span<LabelledRun> runs) {
  bool has_phase = false;
  for (LabelledRun& run : runs) {
    if (run.recorded == nullptr || !run.recorded->phase) continue;
    set_found_phase(run, *run.recorded->phase);
    has_phase = true;
  }
  return has_phase;
}

/// Derives the roles from a recording that states each call's tokens but no phase. A call with several tokens
/// is part of a prompt. Empty if a count is missing, or if no call has several tokens.
std::vector<RunRole> roles_from_recorded_tokens(const MethodRuns& runs) {
  std::vector<RunRole> roles;
  for (const LabelledRun* run : runs) {
    if (run->recorded == nullptr || !run->recorded->tokens) return {};
    const bool follows_prompt = !roles.empty() && roles.back() != RunRole::kStep && !run->starts_request;
    roles.push_back(*run->recorded->tokens <= 1 ? RunRole::kStep
                    : follows_prompt            ? RunRole::kContinuesPrompt
                                                : RunRole::kStartsPrompt);
  }
  return std::ranges::count(roles, RunRole::kStartsPrompt) > 0 ? roles : std::vector<RunRole>();
}

/// Whether the recording says that every call was a request of its own, on inputs of one size.
bool has_one_recorded_size(const MethodRuns& runs) {
  return std::ranges::all_of(runs, [&](const LabelledRun* run) {
    return run->starts_request && run->recorded != nullptr && run->recorded->shapes &&
           run->recorded->shapes == runs.front()->recorded->shapes;
  });
}

struct FoundRoles {
  /// Empty if nothing is known, and nothing was to be guessed.
  std::vector<RunRole> roles;
  PhaseSource source = PhaseSource::kGiven;
};

FoundRoles find_roles(const MethodRuns& runs, const Dump& dump, const std::vector<Calls>& calls,
                      const PhaseOptions& options) {
  if (std::vector<RunRole> roles = roles_from_recorded_tokens(runs); !roles.empty())
    return {std::move(roles)};
  const std::vector<double> slowness = slowness_of(mapped(runs, &LabelledRun::run), calls);
  if (const std::size_t chunks = options.prompt_chunks.size(); chunks > 0) {
    // `--tokens 64` normally means a prompt of one call. But if no .pte confirms that, and the second run was
    // about as slow as the first, the prompt was split into chunks, and their number is guessed from the
    // times.
    if (chunks == 1 && !options.program_sets_chunks && starts_with_two_chunks(slowness))
      return {roles_from_times(0, slowness), PhaseSource::kGuessed};
    if (!dump.recording || dump.recording->prompt_chunks.empty()) return {roles_from_times(chunks, slowness)};
    return {roles_of_equal_generations(chunks, slowness)};
  }
  if (std::vector<RunRole> roles = roles_from_counts(dump.generations, slowness); !roles.empty())
    return {std::move(roles)};
  if (dump.recording && !dump.recording->prompt_chunks.empty())
    return {roles_of_equal_generations(dump.recording->prompt_chunks.size(), slowness)};
  if (options.mode == PhaseOptions::Mode::kOff ||
      (options.mode != PhaseOptions::Mode::kAlways && has_one_recorded_size(runs)))
    return {};
  return {roles_from_times(0, slowness), PhaseSource::kGuessed};
}

bool is_named_prefill(const MethodRuns& runs) {
  return contains(lower(runs.front()->known_method().value_or("")), kPrefill);
}

/// If one of two methods is for prefill and the other for decode, returns the prefill method; else null. That
/// is the one with "prefill" in its name, or else the first to run if it ran at most half as often. An
/// embedding that runs before every decode step fails this test, since it runs as often as its decoder.
const MethodRuns* prompt_method_of(const MethodRuns& a, const MethodRuns& b) {
  if (is_named_prefill(a) != is_named_prefill(b)) return is_named_prefill(a) ? &a : &b;
  const auto [first, second] = std::minmax({&a, &b}, [](const MethodRuns* x, const MethodRuns* y) {
    return x->front()->number < y->front()->number;
  });
  return first->size() * 2 <= second->size() ? first : nullptr;
}

/// Whether anyone stated token counts, which only a language model has.
bool has_token_counts(std::span<const LabelledRun> runs, const Dump& dump, const PhaseOptions& options) {
  return !options.prompt_chunks.empty() || !dump.generations.empty() ||
         (dump.recording && !dump.recording->prompt_chunks.empty()) ||
         std::ranges::any_of(
             runs, [](const LabelledRun& run) { return run.recorded != nullptr && run.recorded->tokens; });
}

}  // namespace

bool writes_kv_cache(std::string_view kernel_name) {
  constexpr std::array<std::string_view, 3> kKernels = {"update_cache", "update_cache_with_indices",
                                                        "sdpa_with_kv_cache"};
  return std::ranges::count(kKernels, kernel_op(kernel_name)) > 0;
}

std::optional<PhaseSource> find_phases(std::span<LabelledRun> runs, const Dump& dump,
                                       const std::vector<Calls>& calls, const PhaseOptions& options) {
  using Mode = PhaseOptions::Mode;
  if (take_recorded_phases(runs)) return PhaseSource::kRecorded;
  const bool has_counts = has_token_counts(runs, dump, options);
  if (options.mode == Mode::kOff && !has_counts) return std::nullopt;

  std::map<std::optional<std::string>, MethodRuns> by_method;
  for (LabelledRun& run : runs) {
    if (run.kind == BlockKind::kInference) by_method[run.known_method()].push_back(&run);
  }
  std::vector<const MethodRuns*> decoders;
  for (const auto& [method, inferences] : by_method) {
    const auto writes = [](const auto& entry) { return writes_kv_cache(entry.second.kernel_name); };
    if (options.cached_methods.contains(method.value_or("")) ||
        std::ranges::any_of(calls[inferences.back()->run->layout].by_instruction, writes))
      decoders.push_back(&inferences);
  }
  const bool has_cache = !decoders.empty();
  const bool is_language_model = has_cache || options.mode == Mode::kAlways || !options.prompt_chunks.empty();
  if (by_method.empty() || (!is_language_model && !has_counts)) return std::nullopt;

  // `prompt_chunks` comes from early versions of `etinspect-record`, which always gave the prompt to the
  // decoder. Another method that ran first is then not a prefill method.
  const bool decoder_took_prompt = dump.recording && !dump.recording->prompt_chunks.empty();
  const MethodRuns* prompt = by_method.size() == 2 && is_language_model && !decoder_took_prompt
                                 ? prompt_method_of(by_method.begin()->second, by_method.rbegin()->second)
                                 : nullptr;
  if (prompt != nullptr) {
    // Prefill and decode are separate methods here, so a gate needs the phase labels only to add up a
    // prompt's calls.
    if (options.mode == Mode::kSplitCached && !has_counts && !is_named_prefill(*prompt)) return std::nullopt;
    for (const auto& [method, inferences] : by_method) {
      for (LabelledRun* run : inferences) set_found_phase(*run, &inferences == prompt ? kPrefill : kDecode);
    }
    return PhaseSource::kGiven;
  }

  if (!has_cache)
    decoders = {&std::ranges::max_element(by_method, {}, [](const auto& entry) {
                   return entry.second.size();
                 })->second};
  std::optional<PhaseSource> source;
  for (const MethodRuns* decoder : decoders) {
    const FoundRoles found = find_roles(*decoder, dump, calls, options);
    if (found.roles.empty() || (found.source == PhaseSource::kGuessed && !is_language_model)) continue;
    for (std::size_t i = 0; i < found.roles.size(); ++i) {
      LabelledRun& run = *(*decoder)[i];
      set_found_phase(run, found.roles[i] == RunRole::kStep ? kDecode : kPrefill);
      run.starts_prompt = found.roles[i] == RunRole::kStartsPrompt;
    }
    source = std::max(source.value_or(found.source), found.source);
  }
  return source;
}

}  // namespace etinspect
