#include "time/tokens.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include <span>
#include <utility>

#include "base/lists.h"
#include "base/statistics.h"
#include "base/text.h"
#include "link/runs/phases.h"
#include "program/program_totals.h"
#include "time/rollup.h"

namespace etinspect {
namespace {

/// A prompt and the decode steps that follow it.
struct Turn {
  std::uint32_t dump = 0;
  std::size_t prompt_runs = 0;
  std::size_t steps = 0;
  /// The selected ones, by their positions among those.
  std::map<std::size_t, SelectedRun> prefill;
  std::map<std::size_t, SelectedRun> decode;
  /// Whether `prefill` is only a part of the prompt.
  bool is_cut = false;
  std::optional<std::size_t> prompt_tokens;
  /// Of the runs in `prefill`.
  std::optional<std::size_t> tokens;
};

std::vector<Turn> turns_of(const Profile& profile) {
  std::vector<Turn> turns;
  auto selected = profile.runs.begin();
  for (const auto& [run, is_prefill] : profile.phased_runs) {
    if (turns.empty() || turns.back().dump != run->dump || (is_prefill && turns.back().steps > 0))
      turns.push_back({run->dump});
    Turn& turn = turns.back();
    const std::size_t position = (is_prefill ? turn.prompt_runs : turn.steps)++;
    while (selected != profile.runs.end() && selected->run < run) ++selected;
    if (selected != profile.runs.end() && selected->run == run) {
      (is_prefill ? turn.prefill : turn.decode).emplace(position, *selected);
    } else {
      turn.is_cut |= is_prefill;
    }
  }
  return turns;
}

void count_prompt_tokens(const Profile& profile, std::vector<Turn>& turns) {
  const std::span<const std::size_t> chunks = profile.prompt_chunks;
  std::map<std::uint32_t, std::size_t> turns_left;
  for (const Turn& turn : turns) ++turns_left[turn.dump];
  for (Turn& turn : turns) {
    const std::vector<Generation>& printed = profile.timings->dumps[turn.dump].generations;
    // Counted from the end, since a warm-up may be missing at the start.
    const std::size_t left = turns_left[turn.dump]--;
    if (turn.prompt_runs == 0) {
      turn.prompt_tokens = 0;
    } else if (chunks.size() > 1 && turn.prompt_runs <= chunks.size()) {
      const auto ran = turn.steps == 0 ? chunks.first(turn.prompt_runs) : chunks.last(turn.prompt_runs);
      turn.prompt_tokens = sum_of(ran);
      turn.tokens = sum_of(turn.prefill, [&](const auto& chunk) { return ran[chunk.first]; });
      turn.is_cut |= ran.size() < chunks.size();
    } else if (chunks.size() == 1) {
      turn.prompt_tokens = chunks.front();
    } else if (chunks.empty() && left <= printed.size()) {
      turn.prompt_tokens = printed[printed.size() - left].prompt_tokens;
    }
    if (!turn.is_cut) turn.tokens = turn.prompt_tokens;
    if (turn.prefill.empty()) turn.tokens = 0;
  }
}

std::string why_uncounted(const Profile& profile, const std::vector<Turn>& turns) {
  const auto turn = std::ranges::find(turns, std::optional<std::size_t>(), &Turn::tokens);
  if (turn == turns.end()) return {};
  const std::size_t printed = profile.timings->dumps[turn->dump].generations.size();
  const std::size_t chunks = profile.prompt_chunks.size();
  if (turn->prompt_tokens)
    return "the selection cuts a prompt; give each of its chunks, as in --tokens 127,13";
  if (chunks > 1)
    return fmt::format("a prompt took {} runs, and --tokens gives {} chunks", turn->prompt_runs, chunks);
  if (printed == 0) return "a dump holds no token counts; add --tokens N or --runner-log FILE";
  return fmt::format("the runner's log has counts for {}, and the dump has {}; add --tokens N",
                     counted(printed, "prompt"), std::ranges::count(turns, turn->dump, &Turn::dump));
}

std::optional<Growth> growth_of(const Profile& profile, const std::vector<Turn>& turns, const Group& group) {
  constexpr std::size_t kParts = 10;
  std::map<const Run*, std::size_t> in_group;
  for (std::size_t i = 0; i < group.runs.size(); ++i) in_group[group.runs[i].run] = i;
  std::array<std::vector<std::size_t>, 2> first_and_last;
  std::vector<double> lengths;
  for (const Turn& turn : turns) {
    std::vector<std::size_t> steps;
    for (const auto& [step, run] : turn.decode) {
      if (profile.blocks[run.block].method == group.method) steps.push_back(in_group.at(run.run));
    }
    const std::size_t tenth = steps.size() / kParts;
    if (tenth > 0) lengths.push_back(static_cast<double>(steps.size()));
    for (std::size_t i = 0; i < tenth; ++i) {
      first_and_last[0].push_back(steps[i]);
      first_and_last[1].push_back(steps[steps.size() - 1 - i]);
    }
  }
  if (lengths.empty()) return std::nullopt;
  const auto median_of = [&](const Series& series, bool last) {
    return median(
        mapped(first_and_last.at(last ? 1 : 0), [&](std::size_t run) { return series.ticks[run]; }));
  };
  Growth growth{&group, median_of(group.latency, true) / median_of(group.latency, false) - 1};
  growth.steps = static_cast<std::size_t>(median(lengths));
  for (const Bucket& bucket : roll_up(group, {By::kOp})) {
    const Series series = group.series(bucket);
    const double grown = median_of(series, true) - median_of(series, false);
    if (growth.op.empty() || grown > growth.op_ticks)
      std::tie(growth.op, growth.op_ticks) = std::pair(bucket.key.text, grown);
  }
  return growth;
}

}  // namespace

std::optional<double> PhaseRate::tokens_per_second(const Timebase& timebase) const {
  const std::optional<double> tick = timebase.nanoseconds_per_tick();
  if (!tokens || !tick || ticks <= 0) return std::nullopt;
  return static_cast<double>(*tokens) / (ticks * *tick / nanoseconds_in(Unit::kS));
}

TokenAnalysis analyze_tokens(const Profile& profile, const std::vector<Group>& groups) {
  std::vector<Turn> turns = turns_of(profile);
  count_prompt_tokens(profile, turns);
  TokenAnalysis analysis{.why_uncounted = why_uncounted(profile, turns)};
  std::optional<std::size_t> prompt_tokens = 0;
  std::vector<double> waits;
  std::size_t position = 0;
  for (const Turn& turn : turns) {
    prompt_tokens =
        prompt_tokens && turn.tokens ? std::optional(*prompt_tokens + *turn.tokens) : std::nullopt;
    double wait = 0;
    for (const auto& [chunk, run] : turn.prefill) wait += profile.duration(run).value_or(0);
    if (!turn.prefill.empty()) ++analysis.prompts;
    if (!turn.prefill.empty() && !turn.is_cut) waits.push_back(wait);
    const bool continues = &turn != turns.data() && (&turn - 1)->dump == turn.dump && turn.prompt_tokens;
    position = (continues ? position : 0) + turn.prompt_tokens.value_or(0);
    for (const auto& [step, run] : turn.decode) analysis.positions[run.run] = position + step;
    position += turn.steps;
  }
  analysis.whole_prompts = waits.size();
  if (!waits.empty()) analysis.time_to_first_token = median(waits);
  for (const Group& group : groups) {
    if (group.phase != kPrefill && group.phase != kDecode) continue;
    analysis.phases.push_back(
        {&group, group.phase == kDecode ? group.runs.size() : prompt_tokens, group.total_ticks()});
    if (group.phase == kDecode && !analysis.growth) analysis.growth = growth_of(profile, turns, group);
  }
  return analysis;
}

bool pools_phases(const Profile& profile, const Group& group) {
  if (group.phase || group.runs.size() < 2) return false;
  const ProgramMethod* planned = group.blocks.front()->planned;
  return std::ranges::any_of(group.work,
                             [](const Work& work) {
                               return work.role == Role::kKernel &&
                                      writes_kv_cache(work.main_row().event->name);
                             }) ||
         (planned != nullptr && has_kv_cache(*profile.program, *planned));
}

}  // namespace etinspect
