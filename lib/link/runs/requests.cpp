#include "link/runs/requests.h"

#include <algorithm>

#include "base/error.h"
#include "base/lists.h"
#include "base/text.h"

namespace etinspect {
namespace {

void number_recorded_requests(std::span<LabelledRun> runs) {
  std::optional<std::size_t> request;
  for (LabelledRun& run : runs) {
    if (run.recorded == nullptr) continue;
    if (!request || run.starts_request) request = request ? *request + 1 : 0;
    run.request = request;
  }
}

/// Numbers the requests, starting a new one at each prompt. An inference without a phase, such as an
/// encoder's, joins the request of the next prefill or decode call. If none follows, it is in no request.
void number_prompts(std::span<LabelledRun> runs) {
  std::optional<std::size_t> request;
  bool has_steps = false;
  std::vector<LabelledRun*> waiting;
  for (LabelledRun& run : runs) {
    if (!is_inference(run.kind)) continue;
    waiting.push_back(&run);
    if (run.phase != kPrefill && run.phase != kDecode) continue;
    if (!request || run.starts_prompt || (run.phase == kPrefill && has_steps))
      request = request ? *request + 1 : 0;
    has_steps = run.phase == kDecode;
    for (LabelledRun* member : waiting) member->request = request;
    waiting.clear();
  }
}

/// The position at which decoding starts. Without a recording.json, an embedding that runs just before the
/// first decode step has no phase, and is counted as part of that step.
std::size_t first_step_of(const std::vector<RequestCall>& calls) {
  auto step = std::ranges::find_if(calls, [](const RequestCall& call) { return call.phase == kDecode; });
  const bool has_prefill =
      std::any_of(calls.begin(), step, [](const RequestCall& call) { return call.phase == kPrefill; });
  while (has_prefill && step != calls.end() && step->recorded == nullptr && !std::prev(step)->phase) --step;
  return static_cast<std::size_t>(step - calls.begin());
}

/// The calls whose tokens count for a phase. They are the calls of one method: the last for which the
/// recording states tokens, or else the last that ran. Other methods, such as an embedding, only feed that
/// one.
std::vector<RequestCall*> calls_with_tokens(ServedRequest& request, std::string_view phase) {
  std::vector<RequestCall*> calls;
  for (RequestCall& call : request.calls) {
    if (call.phase == phase) calls.push_back(&call);
  }
  if (calls.empty()) return calls;
  const auto stated =
      std::find_if(calls.rbegin(), calls.rend(), [](const RequestCall* call) { return call->tokens; });
  const std::optional<std::string> method = (stated != calls.rend() ? *stated : calls.back())->method;
  std::erase_if(calls, [&](const RequestCall* call) { return call->method != method; });
  return calls;
}

/// What is known about the tokens of one request, beside its recorded calls.
struct TokenCounts {
  /// The tokens in each call of a prompt, and whether they are from --tokens.
  std::span<const std::size_t> chunks;
  bool are_chunks_given = false;
  /// The statistics that the runner printed for this request, or null.
  const Generation* printed = nullptr;
};

void count_prompt(ServedRequest& request, const Dump& dump, const TokenCounts& counts) {
  const std::vector<RequestCall*> prompt = calls_with_tokens(request, kPrefill);
  const std::span<const std::size_t> chunks = counts.chunks;
  if (prompt.empty()) {
    request.prompt_tokens = 0;
    return;
  }
  request.prompt_method = prompt.front()->method;
  if (std::ranges::all_of(prompt, [](const RequestCall* call) { return call->tokens.has_value(); })) {
    request.prompt_tokens = sum_of(prompt, [](const RequestCall* call) { return *call->tokens; });
    if (counts.are_chunks_given && sum_of(chunks) != request.prompt_tokens)
      fail("--tokens: {} says that a prompt had {}, not {}; leave --tokens out", dump.recording->name,
           counted(*request.prompt_tokens, "token"), sum_of(chunks));
  } else if (prompt.size() <= chunks.size()) {
    // A dump can end inside a prompt, or start inside one.
    const bool has_steps = request.first_step < request.calls.size();
    const auto ran = has_steps ? chunks.last(prompt.size()) : chunks.first(prompt.size());
    for (std::size_t i = 0; i < prompt.size(); ++i) prompt[i]->tokens = ran[i];
    request.prompt_tokens = sum_of(ran);
    request.lacks_chunks = ran.size() < chunks.size();
  } else if (chunks.size() == 1) {
    request.prompt_tokens = chunks.front();
  } else if (!chunks.empty()) {
    request.why_uncounted =
        fmt::format("a prompt took {} runs, and --tokens gives {} chunks", prompt.size(), chunks.size());
  } else if (counts.printed != nullptr) {
    request.prompt_tokens = counts.printed->prompt_tokens;
    if (prompt.size() == 1) prompt.front()->tokens = request.prompt_tokens;
  }
}

void count_tokens(std::vector<ServedRequest>& requests, const Dump& dump,
                  std::span<const std::size_t> given_chunks) {
  TokenCounts counts{given_chunks, !given_chunks.empty()};
  if (given_chunks.empty() && dump.generations.empty() && dump.recording)
    counts.chunks = dump.recording->prompt_chunks;
  const std::vector<Generation>& printed = dump.generations;
  for (std::size_t i = 0; i < requests.size(); ++i) {
    ServedRequest& request = requests[i];
    // Requests and the runner's lines are paired from the end, since a runner prints nothing about its
    // warm-up.
    const std::size_t left = requests.size() - i;
    counts.printed = left <= printed.size() ? &printed[printed.size() - left] : nullptr;
    count_prompt(request, dump, counts);
    const std::vector<RequestCall*> steps = calls_with_tokens(request, kDecode);
    for (RequestCall* step : steps) step->tokens = step->tokens.value_or(1);
    request.has_stated_steps |= counts.printed != nullptr && counts.printed->decode_steps == steps.size();
    if (request.prompt_tokens || !request.why_uncounted.empty()) continue;
    request.why_uncounted =
        printed.empty()
            ? "a dump holds no token counts; add --tokens N or --runner-log FILE"
            : fmt::format("the runner's log has counts for {}, and the dump has {}; add --tokens N",
                          counted(printed.size(), "prompt"), requests.size());
  }
}

}  // namespace

std::vector<ServedRequest> cut_into_requests(std::span<LabelledRun> runs, const Dump& dump,
                                             std::optional<PhaseSource> source,
                                             std::span<const std::size_t> given_chunks) {
  const bool follows_recording =
      !source || source == PhaseSource::kRecorded || std::ranges::none_of(runs, [](const LabelledRun& run) {
        return run.phase == kPrefill || run.phase == kDecode;
      });
  follows_recording ? number_recorded_requests(runs) : number_prompts(runs);
  std::vector<ServedRequest> requests;
  for (const LabelledRun& run : runs) {
    if (!run.request) continue;
    if (*run.request == requests.size())
      requests.push_back({.dump = run.run->dump, .has_stated_steps = follows_recording});
    RequestCall call{run.run, run.known_method(), run.phase, run.recorded};
    if (run.recorded != nullptr) call.tokens = run.recorded->tokens;
    requests.back().calls.push_back(std::move(call));
  }
  for (ServedRequest& request : requests) request.first_step = first_step_of(request.calls);
  count_tokens(requests, dump, given_chunks);
  return requests;
}

void mark_selected_calls(Profile& profile) {
  // Both lists are in the order of the dumps.
  std::size_t position = 0;
  for (ServedRequest& request : profile.requests) {
    for (RequestCall& call : request.calls) {
      while (position < profile.runs.size() && profile.runs[position].run < call.run) ++position;
      if (position == profile.runs.size()) return;
      const SelectedRun& run = profile.runs[position];
      if (run.run == call.run && profile.blocks[run.block].kind == BlockKind::kInference)
        call.selected = position;
    }
  }
}

}  // namespace etinspect
