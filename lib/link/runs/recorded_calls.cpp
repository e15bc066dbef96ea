#include "link/runs/recorded_calls.h"

#include <map>
#include <set>

#include "base/error.h"
#include "base/lists.h"
#include "base/text.h"

namespace etinspect {
namespace {

/// Steps through a recording's calls one inference at a time, and starts again at their end.
class CallCursor {
 public:
  explicit CallCursor(const std::vector<Request>& requests) : requests_(requests) {}

  [[nodiscard]] const RecordedCall& call() const { return requests_[request_][call_]; }
  [[nodiscard]] bool starts_request() const { return done_in_request_ == 0; }
  [[nodiscard]] std::size_t done_in_request() const { return done_in_request_; }
  [[nodiscard]] std::size_t request_length() const {
    return sum_of(requests_[request_], &RecordedCall::count);
  }

  void advance() {
    ++done_in_request_;
    if (++repeat_ < call().count) return;
    repeat_ = 0;
    if (++call_ < requests_[request_].size()) return;
    call_ = done_in_request_ = 0;
    request_ = (request_ + 1) % requests_.size();
  }

 private:
  const std::vector<Request>& requests_;
  std::size_t request_ = 0;
  std::size_t call_ = 0;
  std::size_t repeat_ = 0;
  std::size_t done_in_request_ = 0;
};

/// Gives each inference the next call of the recording's list, and returns the position in the list at the
/// end of the dump. A run that was lost to damage may have been a load or an inference. With
/// `counts_lost_runs`, each lost run uses up a call.
CallCursor assign_recorded_calls(std::span<LabelledRun> runs, const Dump& dump, bool counts_lost_runs) {
  CallCursor cursor(dump.recording->requests);
  std::size_t lost_left = counts_lost_runs ? dump.lost_runs : 0;
  std::uint32_t next_index = 0;
  for (LabelledRun& run : runs) {
    for (; next_index < run.run->index && lost_left > 0; ++next_index, --lost_left) cursor.advance();
    next_index = run.run->index + 1;
    if (!is_inference(run.kind)) continue;
    run.recorded = &cursor.call();
    run.starts_request = cursor.starts_request();
    cursor.advance();
  }
  for (; lost_left > 0; --lost_left) cursor.advance();
  return cursor;
}

void assign_whole_requests(std::span<LabelledRun> runs, const Dump& dump) {
  const CallCursor end = assign_recorded_calls(runs, dump, true);
  // A warm-up need not be a whole request, and a runner stops at a call that fails.
  if (end.starts_request() || dump.is_cold || runs.back().kind == BlockKind::kFailedInference) return;
  if (dump.lost_runs > 0 && assign_recorded_calls(runs, dump, false).starts_request()) return;
  const auto inferences =
      static_cast<std::size_t>(std::ranges::count_if(runs, is_inference, &LabelledRun::kind));
  fail("{}: does not fit {}, whose {} end after {} of a request's {}", dump.recording->name, dump.name,
       counted(inferences, "inference"), end.done_in_request(), counted(end.request_length(), "call"));
}

/// Fails if the list gives one method name to runs with different instructions. That catches a wrong list
/// even without an ETRecord or a .pte.
void require_one_method_per_name(std::span<const LabelledRun> runs, const Dump& dump,
                                 const std::vector<Calls>& calls) {
  std::map<std::string_view, const LabelledRun*> first_runs;
  std::set<std::pair<const LabelledRun*, std::uint32_t>> compared;
  for (const LabelledRun& run : runs) {
    if (run.kind != BlockKind::kInference) continue;
    const LabelledRun* first = first_runs.try_emplace(run.recorded->method, &run).first->second;
    if (first->run->layout == run.run->layout || !compared.emplace(first, run.run->layout).second) continue;
    if (!may_share_method(calls[first->run->layout], calls[run.run->layout]))
      fail(
          "{}: says that inferences {} and {} of {} are both the method '{}', but they ran different "
          "instructions",
          dump.recording->name, first->number, run.number, dump.name, run.recorded->method);
  }
}

}  // namespace

void label_with_recorded_calls(std::span<LabelledRun> runs, const Dump& dump,
                               const std::vector<Calls>& calls) {
  if (!dump.recording || dump.recording->requests.empty() || runs.empty()) return;
  assign_whole_requests(runs, dump);
  require_one_method_per_name(runs, dump, calls);
  for (LabelledRun& run : runs) {
    if (run.recorded == nullptr) continue;
    if (run.method && run.is_selected && run.method != run.recorded->method)
      fail("--method: {} says that inference {} of {} ran '{}', not '{}'; leave --method out",
           dump.recording->name, run.number, dump.name, run.recorded->method, *run.method);
    run.method = run.recorded->method;
  }
}

}  // namespace etinspect
