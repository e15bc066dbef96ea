#include "time/tokens.h"

#include <algorithm>
#include <utility>

#include "base/lists.h"
#include "base/statistics.h"
#include "link/runs/phases.h"
#include "program/program_totals.h"

namespace etinspect {
namespace {

double ticks_of_call(const Profile& profile, const RequestCall& call) {
  return profile.duration(profile.runs[*call.selected]).value_or(0);
}

std::vector<const RequestCall*> calls_in_group(const ServedRequest& request, const Group& group) {
  return pointers_to(request.calls, [&](const RequestCall& call) {
    return call.method == group.method && call.phase == group.phase;
  });
}

bool is_selected_call(const RequestCall* call) { return call->selected.has_value(); }

/// The tokens of the selected ones among a prompt's `calls`.
std::optional<std::size_t> selected_tokens(const ServedRequest& request,
                                           const std::vector<const RequestCall*>& calls) {
  if (std::ranges::all_of(calls, is_selected_call)) return request.prompt_tokens;
  std::size_t tokens = 0;
  for (const RequestCall* call : filtered(calls, is_selected_call)) {
    if (!call->tokens) return std::nullopt;
    tokens += *call->tokens;
  }
  return tokens;
}

void rate_prefill(const Profile& profile, PhaseRate& rate, std::string& why_uncounted) {
  std::size_t total = 0;
  // A prompt's last chunk has a different token rate from the whole prompt. So prompts with missing chunks
  // count towards the rate only if there is no whole prompt.
  std::vector<double> of_whole;
  std::vector<double> of_cut;
  for (const ServedRequest& request : profile.requests) {
    const std::vector<const RequestCall*> calls = calls_in_group(request, *rate.group);
    const std::vector<const RequestCall*> selected = filtered(calls, is_selected_call);
    if (selected.empty() || request.prompt_method != rate.method) continue;
    rate.takes_tokens = true;
    const std::optional<std::size_t> tokens = selected_tokens(request, calls);
    if (!tokens) {
      why_uncounted = request.prompt_tokens
                          ? "the selection cuts a prompt; give each of its chunks, as in --tokens 127,13"
                          : request.why_uncounted;
      return;
    }
    total += *tokens;
    const double ticks =
        sum_of(selected, [&](const RequestCall* call) { return ticks_of_call(profile, *call); });
    if (ticks > 0)
      (selected.size() == calls.size() && !request.lacks_chunks ? of_whole : of_cut)
          .push_back(static_cast<double>(*tokens) / ticks);
  }
  if (rate.takes_tokens) rate.tokens = total;
  if (!of_whole.empty() || !of_cut.empty())
    rate.tokens_per_tick = median(of_whole.empty() ? of_cut : of_whole);
}

void rate_decode(const Profile& profile, PhaseRate& rate) {
  std::vector<double> ticks_per_token;
  for (const ServedRequest& request : profile.requests) {
    for (const RequestCall* call : calls_in_group(request, *rate.group)) {
      if (!call->selected || call->tokens.value_or(0) == 0) continue;
      rate.tokens = rate.tokens.value_or(0) + *call->tokens;
      ticks_per_token.push_back(ticks_of_call(profile, *call) / static_cast<double>(*call->tokens));
    }
  }
  rate.takes_tokens = !ticks_per_token.empty();
  if (const double step = rate.takes_tokens ? median(ticks_per_token) : 0; step > 0)
    rate.tokens_per_tick = 1 / step;
}

void add_prompts(const Profile& profile, TokenAnalysis& analysis) {
  for (const ServedRequest& request : profile.requests) {
    const std::span<const RequestCall> prompt = request.prompt_calls();
    if (std::ranges::any_of(prompt, [](const RequestCall& call) { return call.selected.has_value(); }))
      ++analysis.prompts;
    if (request.has_whole_prompt())
      analysis.first_token_waits.push_back(
          sum_of(prompt, [&](const RequestCall& call) { return ticks_of_call(profile, call); }));
  }
}

/// For each selected decode run, the number of tokens before it. ExecuTorch's LLM runner keeps its context
/// from one prompt to the next, so the count carries on within a dump. With a recording.json, each request
/// starts at 0.
std::map<const Run*, std::size_t> positions_of_steps(const Profile& profile) {
  std::map<const Run*, std::size_t> positions;
  std::size_t position = 0;
  const ServedRequest* previous = nullptr;
  for (const ServedRequest& request : profile.requests) {
    const bool continues = previous != nullptr && previous->dump == request.dump && request.prompt_tokens &&
                           !profile.timings->dumps[request.dump].recording;
    position = (continues ? position : 0) + request.prompt_tokens.value_or(0);
    for (const RequestCall& call : request.calls) {
      if (call.phase != kDecode || !call.tokens) continue;
      if (call.selected) positions[call.run] = position;
      position += *call.tokens;
    }
    previous = &request;
  }
  return positions;
}

/// For each request, the positions of its steps among the group's runs.
std::vector<std::vector<std::size_t>> sequences_of(const Profile& profile, const Group& group) {
  std::map<const Run*, std::size_t> in_group;
  for (std::size_t i = 0; i < group.runs.size(); ++i) in_group[group.runs[i].run] = i;
  return mapped(profile.requests, [&](const ServedRequest& request) {
    return mapped(filtered(calls_in_group(request, group), is_selected_call),
                  [&](const RequestCall* call) { return in_group.at(call->run); });
  });
}

PhaseRate rate_of_lines(std::string_view phase,
                        const std::vector<std::pair<std::size_t, double>>& tokens_and_times) {
  PhaseRate rate{.phase = std::string(phase), .tokens = 0};
  std::vector<double> rates;
  for (const auto& [tokens, time] : tokens_and_times) {
    *rate.tokens += tokens;
    rate.ticks += time;
    if (tokens > 0 && time > 0) rates.push_back(static_cast<double>(tokens) / time);
  }
  if (!rates.empty()) rate.tokens_per_tick = median(rates);
  return rate;
}

}  // namespace

std::optional<double> PhaseRate::tokens_per_second(const Timebase& timebase) const {
  const std::optional<double> tick = timebase.nanoseconds_per_tick();
  if (!tokens_per_tick || !tick) return std::nullopt;
  return *tokens_per_tick * nanoseconds_in(Unit::kS) / *tick;
}

std::optional<double> TokenAnalysis::time_to_first_token() const {
  return first_token_waits.empty() ? std::nullopt : std::optional(median(first_token_waits));
}

TokenAnalysis analyze_tokens(const Profile& profile, const std::vector<Group>& groups) {
  TokenAnalysis analysis;
  if (std::ranges::none_of(
          groups, [](const Group& group) { return group.phase == kPrefill || group.phase == kDecode; }))
    return analysis;
  add_prompts(profile, analysis);
  analysis.positions = positions_of_steps(profile);
  for (const Group& group : groups) {
    if (!group.phase) continue;
    PhaseRate rate{group.method, *group.phase, &group, false};
    rate.ticks =
        sum_of(group.runs, [&](const SelectedRun& run) { return profile.duration(run).value_or(0); });
    if (group.phase == kPrefill) rate_prefill(profile, rate, analysis.why_uncounted);
    if (group.phase == kDecode) rate_decode(profile, rate);
    if (group.phase == kDecode && rate.takes_tokens && !analysis.growth)
      analysis.growth = growth_of(group, sequences_of(profile, group));
    analysis.phases.push_back(std::move(rate));
  }
  return analysis;
}

TokenAnalysis analyze_runner_lines(const std::vector<Generation>& generations) {
  TokenAnalysis analysis;
  std::vector<std::pair<std::size_t, double>> prefill;
  std::vector<std::pair<std::size_t, double>> decode;
  for (const Generation& generation : generations) {
    if (!generation.times) continue;
    ++analysis.prompts;
    analysis.first_token_waits.push_back(generation.times->first_token_ms);
    prefill.emplace_back(generation.prompt_tokens, generation.times->prefill_ms);
    decode.emplace_back(generation.decode_steps, generation.times->decode_ms);
  }
  if (analysis.prompts > 0)
    analysis.phases = {rate_of_lines(kPrefill, prefill), rate_of_lines(kDecode, decode)};
  return analysis;
}

bool pools_phases(const Profile& profile, const Group& group) {
  if (group.phase || group.runs.size() < 2) return false;
  const RecordedCall* first = group.runs.front().recorded;
  const auto has_same_shapes = [&](const SelectedRun& run) {
    return run.recorded != nullptr && run.recorded->shapes && run.recorded->shapes == first->shapes;
  };
  if (first != nullptr && std::ranges::all_of(group.runs, has_same_shapes)) return false;
  const Block& block = *group.blocks.front();
  return std::ranges::any_of(
             block.rows,
             [](const Row& row) { return row.kind == Kind::kKernel && writes_kv_cache(row.event->name); }) ||
         (block.planned != nullptr && has_kv_cache(*profile.program, *block.planned));
}

}  // namespace etinspect
