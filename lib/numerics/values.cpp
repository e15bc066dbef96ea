#include "numerics/values.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/diagnostic_kinds.h"
#include "base/error.h"
#include "base/lists.h"
#include "base/text.h"
#include "link/place/join.h"
#include "numerics/value_namer.h"

namespace etinspect {
namespace {

Tensor tensor_in(const DebugBuffer& buffer, const LoggedValue& logged) {
  TensorLayout layout = logged.layout;
  const std::uint64_t bytes = element_count(layout.sizes) * info(layout.dtype).bytes;
  if (layout.dtype == DType::kUnknown) fail("a logged tensor has an unknown dtype");
  if (layout.strides.empty() || bytes == 0) layout.strides = contiguous_strides(layout.sizes);
  if (bytes == 0) return {std::move(layout), {}};
  const auto offset = static_cast<std::uint64_t>(logged.offset);
  if (logged.offset < 0 || offset > buffer.bytes.size() || bytes > buffer.bytes.size() - offset) {
    fail(
        "a tensor of {} at offset {} reaches past the end of {}, which has {}; it is too short, or from "
        "another run",
        counted(bytes, "byte"), logged.offset, buffer.name, counted(buffer.bytes.size(), "byte"));
  }
  return {std::move(layout), buffer.bytes.slice(offset)};
}

/// Whether one execution of one instruction logged both.
bool were_logged_together(const LoggedValue& a, const LoggedValue& b) {
  return a.instruction == b.instruction && a.delegate_id == b.delegate_id && a.position == b.position;
}

/// Fills `run` with the values of `log`.
void add_values(RunValues& run, const RunLog& log, const DebugBuffer* buffer, const ValueNamer& namer) {
  bool has_bytes = false;
  bool has_only_zeros = true;
  run.values.reserve(log.values.size());
  std::vector<LinkedValue> together;
  for (std::size_t i = 0; i < log.values.size(); ++i) {
    const LoggedValue& logged = log.values[i];
    together.push_back({.instruction = logged.instruction,
                        .delegate_id = logged.delegate_id,
                        .layout = logged.layout,
                        .tensor = logged.scalar});
    if (buffer != nullptr && !logged.scalar) {
      const std::string_view bytes =
          together.back().tensor.emplace(tensor_in(*buffer, logged)).storage().view();
      has_bytes |= !bytes.empty();
      has_only_zeros = has_only_zeros && bytes.find_first_not_of('\0') == std::string_view::npos;
    }
    if (i + 1 < log.values.size() && were_logged_together(logged, log.values[i + 1])) continue;
    namer.name(together, run.unnamed_taps);
    std::ranges::move(together, std::back_inserter(run.values));
    together.clear();
  }
  if (buffer == nullptr) return;
  const std::string sign =
      has_bytes && has_only_zeros ? "every tensor of a run is all zeros" : buffer->misfit;
  if (!sign.empty()) run.doubtful_buffer = fmt::format("{} may not be the dump's: {}", buffer->name, sign);
}

}  // namespace

std::string_view name_of(ValueRole role) {
  return role == ValueRole::kInput ? "input" : role == ValueRole::kOutput ? "output" : "result";
}

void LinkedValue::bind(const Graph& graph, ValueId id, Link link) {
  value = id;
  name = graph.values[id].name;
  const std::optional<NodeId> producer = graph.values[id].producer;
  location = producer ? location_of(graph, {&*producer, 1}, link) : Location{};
}

std::vector<RunValues> link_values(const Profile& profile, const std::optional<DebugBuffer>& buffer) {
  const Timings& timings = *profile.timings;
  if (buffer && timings.dumps.size() > 1)
    fail("{}: a debug buffer belongs to one dump, but there are {}", buffer->name, timings.dumps.size());
  std::map<const Block*, ValueNamer> namers;
  std::vector<RunValues> linked;
  const Dump* current_dump = nullptr;
  std::optional<DebugBuffer> current_buffer;
  profile.revisit(profile.runs, [&](std::size_t position, const RunLog& log) {
    if (log.values.empty()) return;
    const SelectedRun& run = profile.runs[position];
    const Dump& dump = timings.dumps[run.run->dump];
    if (std::exchange(current_dump, &dump) != &dump) {
      current_buffer = !buffer && dump.debug_buffer
                           ? DebugBuffer{"the debug buffer in " + dump.name, *dump.debug_buffer}
                           : buffer;
      if (current_buffer) current_buffer = check_buffer(timings, run.run->dump, *current_buffer);
    }
    const Block& block = profile.blocks[run.block];
    within(dump.name, [&] {
      add_values(linked.emplace_back(RunValues{run, &block, log.bundled_input}), log,
                 current_buffer ? &*current_buffer : nullptr,
                 namers.try_emplace(&block, block).first->second);
    });
  });
  if (linked.empty()) {
    fail(
        "{}: no values were logged; record with `inspect record --values`, or give your own tracer a debug "
        "buffer and call set_event_tracer_debug_level(kIntermediateOutputs)",
        timings.dumps.front().name);
  }
  return linked;
}

TensorList known_inputs(const RunValues& run) {
  if (!run.saved_inputs.empty() || run.graph() == nullptr) return run.saved_inputs;
  return mapped(run.graph()->user_inputs, [&](ValueId input) {
    const auto logged = std::ranges::find(run.values, input, &LinkedValue::value);
    return logged == run.values.end() ? std::nullopt : logged->tensor;
  });
}

Diagnostics diagnostics_of(const Profile& profile, const std::vector<RunValues>& runs) {
  Diagnostics diagnostics = profile.diagnostics;
  for (const RunValues& run : runs) {
    if (!run.doubtful_buffer.empty()) diagnostics.add(coded("doubtful-buffer"), run.doubtful_buffer);
    if (!run.unnamed_taps.empty()) diagnostics.add(coded("program-mismatch"), run.unnamed_taps);
  }
  if (runs.empty()) return diagnostics;
  for (const std::string& omission : runs.front().omissions)
    diagnostics.add(coded("omitted-values"), omission);
  return diagnostics;
}

std::string why_unmeasured(const Profile& profile, const std::vector<RunValues>& runs) {
  for (const Dump& dump : profile.timings->dumps) {
    if (dump.lost_session) return dump.name + " is in a log with a session that printed no dump";
    if (dump.lost_runs > 0) return fmt::format("{} lost {}", dump.name, counted(dump.lost_runs, "run"));
  }
  std::set<const Run*> logged;
  for (const RunValues& run : runs) {
    if (!run.doubtful_buffer.empty()) return run.doubtful_buffer;
    if (!run.unnamed_taps.empty()) return run.unnamed_taps;
    logged.insert(run.run.run);
  }
  for (const SelectedRun& run : profile.runs_of(BlockKind::kInference)) {
    if (!logged.contains(run.run))
      return fmt::format("run {} of {} logged no values; choose with --runs", run.number,
                         profile.timings->dumps[run.run->dump].name);
  }
  return {};
}

void require_data(const Profile& profile, const std::vector<RunValues>& runs) {
  for (const RunValues& run : runs) {
    if (std::ranges::all_of(run.values, [](const LinkedValue& value) { return value.tensor.has_value(); }))
      continue;
    fail(
        "{}: its tensors' elements are in a debug buffer; name that with --debug-buffer (or "
        "--against-debug-buffer)",
        profile.timings->dumps[run.run.run->dump].name);
  }
}

}  // namespace etinspect
