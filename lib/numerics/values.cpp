// A kernel logs its outputs. A delegate call logs its inputs and then its outputs, with nothing between
// them. A backend may log inner values under its own ids. The method's results come last.
#include "numerics/values.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/lists.h"
#include "base/text.h"
#include "link/place/handles.h"
#include "link/place/join.h"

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

/// Names the values of one block's runs.
class Namer {
 public:
  explicit Namer(const Block& block)
      : method_(block.symbols), graph_(method_ == nullptr ? nullptr : &method_->graph) {
    for (const Row& row : block.rows) {
      if (row.event->instruction && (row.kind == Kind::kOperator || row.kind == Kind::kDelegate))
        calls_[*row.event->instruction] = &row;
    }
  }

  /// `values` are what one execution of an instruction logged, or the results.
  void name(std::span<LinkedValue> values) {
    for (std::size_t i = 0; i < values.size(); ++i) values[i].index = i;
    const std::optional<InstructionId> instruction = values.front().instruction;
    if (!instruction) return name_results(values);
    if (values.front().delegate_id) return name_inner_values(values, *instruction);
    const Row* call = calls_.contains(*instruction) ? calls_.at(*instruction) : nullptr;
    const Instruction* mapped = method_ != nullptr ? method_->plan.find(*instruction) : nullptr;
    if (call != nullptr ? call->kind == Kind::kDelegate : mapped != nullptr && mapped->backend) {
      name_arguments(values, call != nullptr ? call->location : Location{}, mapped);
    } else if (call != nullptr) {
      name_outputs(values, call->location);
    }
  }

 private:
  [[nodiscard]] bool admits(ValueId value, const LinkedValue& logged) const {
    const std::optional<TensorType>& type = graph_->values[value].type;
    return type ? type->admits(logged.layout) : logged.layout.sizes.empty();
  }

  void bind(LinkedValue& logged, ValueId value, Link link) const {
    logged.value = value;
    logged.name = graph_->values[value].name;
    const std::optional<NodeId> producer = graph_->values[value].producer;
    logged.location = producer ? location_of(*graph_, {&*producer, 1}, link) : Location{};
  }

  void name_results(std::span<LinkedValue> values) const {
    for (LinkedValue& logged : values) {
      logged.role = ValueRole::kResult;
      // A program also returns the inputs that it mutates, before its own results.
      if (graph_ != nullptr && logged.index + graph_->user_outputs.size() >= values.size() &&
          values.size() >= graph_->user_outputs.size()) {
        const std::optional<ValueId> value =
            graph_->user_outputs[logged.index + graph_->user_outputs.size() - values.size()];
        if (value && admits(*value, logged)) bind(logged, *value, Link::kExact);
      }
      logged.name = fmt::format("output_{}", logged.index);
    }
  }

  void name_outputs(std::span<LinkedValue> values, const Location& location) const {
    for (LinkedValue& logged : values) {
      logged.location = location;
      if (graph_ == nullptr) continue;
      std::vector<ValueId> possible;
      for (const Node* node : location.nodes) {
        if (node->outputs.size() == values.size() && admits(node->outputs[logged.index], logged))
          possible.push_back(node->outputs[logged.index]);
      }
      if (possible.size() == 1) bind(logged, possible.front(), location.link);
    }
  }

  void name_arguments(std::span<LinkedValue> values, const Location& partition,
                      const Instruction* mapped) const {
    std::vector<ValueId> taken;
    std::vector<ValueId> given;
    if (graph_ != nullptr) find_boundary(partition, taken, given);
    // Before release 1.0 the number of outputs was not saved.
    std::size_t outputs = !given.empty() && taken.size() + given.size() == values.size() ? given.size() : 1;
    if (mapped != nullptr && mapped->output_count) outputs = std::min(*mapped->output_count, values.size());
    for (LinkedValue& input : values.first(values.size() - outputs)) input.role = ValueRole::kInput;
    for (LinkedValue& output : values.last(outputs)) {
      output.index -= values.size() - outputs;
      output.location = partition;
      output.from_delegate = true;
    }
    // Outputs are in the partition's order. Nothing says that of inputs.
    pair(values.first(values.size() - outputs), taken, false);
    pair(values.last(outputs), given, true);
  }

  /// The values that a partition takes from outside, and those that are used outside it.
  void find_boundary(const Location& partition, std::vector<ValueId>& taken,
                     std::vector<ValueId>& given) const {
    const std::set<const Node*> inside(partition.nodes.begin(), partition.nodes.end());
    const auto is_outside = [&](NodeId node) { return !inside.contains(&graph_->nodes[node]); };
    std::set<ValueId> seen;
    for (const Node* node : partition.nodes) {
      for (const ValueId input : node->inputs) {
        const Value& value = graph_->values[input];
        if ((value.producer ? is_outside(*value.producer) : !value.is_constant) && seen.insert(input).second)
          taken.push_back(input);
      }
      for (const ValueId output : node->outputs) {
        const Value& value = graph_->values[output];
        if (value.is_graph_output || std::ranges::any_of(value.users, is_outside)) given.push_back(output);
      }
    }
  }

  /// By shape and dtype, then by order where that is known to hold.
  void pair(std::span<LinkedValue> values, const std::vector<ValueId>& candidates, bool ordered) const {
    // The work is quadratic, and no real call has so many arguments.
    constexpr std::size_t kMostArguments = 2000;
    if (values.size() > kMostArguments) return;
    for (LinkedValue& logged : values) {
      const auto possible = filtered(candidates, [&](ValueId value) { return admits(value, logged); });
      if (possible.empty()) continue;
      const auto is_rival = [&](const LinkedValue& other) { return admits(possible.front(), other); };
      const auto rivals = static_cast<std::size_t>(std::ranges::count_if(values, is_rival));
      const auto earlier = static_cast<std::size_t>(std::count_if(values.data(), &logged, is_rival));
      if (rivals == possible.size() && (ordered || rivals == 1))
        bind(logged, possible[earlier], rivals == 1 ? Link::kExact : Link::kInferred);
    }
  }

  void name_inner_values(std::span<LinkedValue> values, InstructionId instruction) const {
    if (graph_ == nullptr || !calls_.contains(instruction)) return;
    const std::vector<DebugHandle> handles =
        resolve_handles(*method_, instruction, *values.front().delegate_id);
    std::vector<NodeId> nodes;
    for (const Node* node : calls_.at(instruction)->location.nodes) {
      if (node->handle && std::ranges::count(handles, *node->handle) > 0)
        nodes.push_back(static_cast<NodeId>(node - graph_->nodes.data()));
    }
    // An id that covers several nodes logs what the last of them made.
    const Location location = location_of(*graph_, nodes, Link::kExact);
    std::vector<ValueId> taken;
    std::vector<ValueId> given;
    find_boundary(location, taken, given);
    for (LinkedValue& logged : values) logged.location = location;
    pair(values, given, true);
  }

  const Method* method_;
  const Graph* graph_;
  std::map<InstructionId, const Row*> calls_;
};

/// Whether one execution of one instruction logged both.
bool go_together(const LoggedValue& a, const LoggedValue& b) {
  return a.instruction == b.instruction && a.delegate_id == b.delegate_id && a.position == b.position;
}

bool has_only_zeros(const RunLog& log, const std::vector<LinkedValue>& values) {
  bool has_bytes = false;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (log.values[i].scalar || !values[i].tensor) continue;
    const std::string_view bytes = values[i].tensor->storage().view();
    if (bytes.find_first_not_of('\0') != std::string_view::npos) return false;
    has_bytes |= !bytes.empty();
  }
  return has_bytes;
}

}  // namespace

std::string_view name_of(ValueRole role) {
  return role == ValueRole::kInput ? "input" : role == ValueRole::kOutput ? "output" : "result";
}

std::vector<RunValues> link_values(const Profile& profile, const std::optional<DebugBuffer>& buffer) {
  const Timings& timings = *profile.timings;
  if (buffer && timings.dumps.size() > 1)
    fail("{}: a debug buffer belongs to one dump, but there are {}", buffer->name, timings.dumps.size());
  std::map<const Block*, Namer> namers;
  std::vector<RunValues> linked;
  const Dump* source_dump = nullptr;
  std::optional<DebugBuffer> source;
  profile.revisit(profile.runs, [&](std::size_t position, const RunLog& log) {
    if (log.values.empty()) return;
    const Dump& dump = timings.dumps[profile.runs[position].run->dump];
    if (std::exchange(source_dump, &dump) != &dump) {
      source = !buffer && dump.debug_buffer
                   ? DebugBuffer{"the debug buffer in " + dump.name, *dump.debug_buffer}
                   : buffer;
      if (source) source = check_buffer(timings, profile.runs[position].run->dump, *source);
    }
    const Block& block = profile.blocks[profile.runs[position].block];
    std::vector<LinkedValue>& values =
        linked.emplace_back(RunValues{profile.runs[position], &block, log.bundled_input}).values;
    Namer& namer = namers.try_emplace(&block, block).first->second;
    values.reserve(log.values.size());
    for (std::size_t i = 0, first = 0; i < log.values.size(); ++i) {
      const LoggedValue& logged = log.values[i];
      values.push_back({.instruction = logged.instruction,
                        .delegate_id = logged.delegate_id,
                        .layout = logged.layout,
                        .tensor = logged.scalar});
      if (source && !logged.scalar)
        values.back().tensor = within(dump.name, [&] { return tensor_in(*source, logged); });
      if (i + 1 == log.values.size() || !go_together(logged, log.values[i + 1]))
        namer.name(std::span(values).subspan(std::exchange(first, i + 1)));
    }
    if (!source) return;
    const std::string doubt =
        has_only_zeros(log, values) ? "every tensor of a run is all zeros" : source->doubt;
    if (!doubt.empty())
      linked.back().doubt = fmt::format("{} may not be the dump's: {}", source->name, doubt);
  });
  if (linked.empty()) {
    fail(
        "{}: no values were logged; give the tracer a debug buffer and call "
        "set_event_tracer_debug_level(kIntermediateOutputs)",
        timings.dumps.front().name);
  }
  return linked;
}

Warnings warnings_of(const Profile& profile, const std::vector<RunValues>& runs) {
  Warnings warnings = profile.warnings;
  for (const RunValues& run : runs) {
    if (!run.doubt.empty()) warnings.add(warning::kDoubtfulBuffer, run.doubt);
  }
  return warnings;
}

std::string why_unmeasured(const Profile& profile, const std::vector<RunValues>& runs) {
  for (const Dump& dump : profile.timings->dumps) {
    if (dump.lost_session) return dump.name + " is in a log with a session that printed no dump";
    if (dump.lost_runs > 0) return fmt::format("{} lost {}", dump.name, counted(dump.lost_runs, "run"));
  }
  std::set<const Run*> logged;
  for (const RunValues& run : runs) {
    if (!run.doubt.empty()) return run.doubt;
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
