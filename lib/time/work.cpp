#include "time/work.h"

#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <map>

#include "base/text.h"
#include "ops/operators.h"

namespace etinspect {
namespace {

Role role_of(const Row& row) {
  switch (row.kind) {
    case Kind::kMethod:
      return row.reading.remark == Remark::kNotProfiled ? Role::kUnprofiled : Role::kRuntime;
    case Kind::kControl: return Role::kRuntime;
    case Kind::kDelegate: return row.is_opaque() ? Role::kOpaque : Role::kRemainder;
    case Kind::kBackend: return is_inserted(row.reading.remark) ? Role::kInserted : Role::kBackendKernel;
    case Kind::kOther: return row.event->instruction ? Role::kKernel : Role::kApplication;
    case Kind::kOperator:
    case Kind::kKernel: break;
  }
  return Role::kKernel;
}

Work work_named_by(const Block& block, const Row& row) {
  const Row* outer = &row;
  while (outer->location.link == Link::kNone && outer->reading.remark == Remark::kNone && outer->parent &&
         (outer->kind == Kind::kBackend || outer->kind == Kind::kOther)) {
    outer = &block.rows[*outer->parent];
  }
  const Location& location = outer->location;
  const bool is_partition = row.location.backend && (row.kind == Kind::kDelegate || outer != &row);
  Work work{{{{&block, &row}}}, role_of(row), &location};
  if (!is_inserted(row.reading.remark)) work.op = row.op();
  work.device = row.reading.device;
  work.spans_whole_model =
      is_partition && location.module == "" &&
      std::ranges::any_of(location.nodes, [](const Node* node) { return node->module != ""; });
  return work;
}

/// For each row, whether it is or lies in a delegate call that timed no layer.
std::vector<bool> opaque_rows(const Block& block) {
  std::vector<bool> has_layer(block.rows.size());
  for (std::size_t i = block.rows.size(); i-- > 0;) {
    const Row& row = block.rows[i];
    if (row.parent && row.kind == Kind::kBackend && (has_layer[i] || !row.reading.is_phase))
      has_layer[*row.parent] = true;
  }
  std::vector<bool> is_opaque(block.rows.size());
  for (std::size_t i = 0; i < block.rows.size(); ++i) {
    const Row& row = block.rows[i];
    is_opaque[i] = row.kind == Kind::kDelegate ? !has_layer[i] : row.parent && is_opaque[*row.parent];
  }
  return is_opaque;
}

/// For each row, one of the layers that a backend timed on its own clock while the runtime waited in that
/// row; null if there is none. A layer is passed up its ancestors only as far as the first `summed` one.
std::vector<const Row*> layers_under(const Block& block) {
  std::vector<const Row*> layers(block.rows.size());
  for (std::size_t i = block.rows.size(); i-- > 0;) {
    const Row& row = block.rows[i];
    const Row* layer = row.is_own_layer() ? &row : layers[i];
    if (row.parent && !row.summed && layer != nullptr) layers[*row.parent] = layer;
  }
  return layers;
}

/// The row that gives `row` its name: for an OPERATOR_CALL the kernel inside it, and otherwise `row` itself.
const Row& naming_row(const Block& block, const Row& row) {
  if (row.kind != Kind::kOperator) return row;
  const auto kernel = std::ranges::find_if(row.children, [&](std::size_t child) {
    return block.rows[child].kind == Kind::kKernel && block.rows[child].summed;
  });
  return kernel == row.children.end() ? row : block.rows[*kernel];
}

}  // namespace

const Row& call_around(const Part& part) {
  const Row* call = part.row;
  while (call->kind != Kind::kDelegate && call->parent) call = &part.block->rows[*call->parent];
  return *call;
}

void TimeSum::total_up(std::size_t inferences) {
  double ticks = 0;
  double innermost_calls = 0;
  double all_calls = 0;
  for (const Part& part : parts) {
    const Row& row = *part.row;

    ticks += row.summed ? row.self_ticks : row.total_ticks;
    all_calls += row.total_calls;
    const bool is_wrapper =
        std::ranges::any_of(row.children, [&](std::size_t child) { return part.block->rows[child].summed; });
    innermost_calls += is_wrapper ? 0 : row.total_calls;
  }
  mean = ticks / static_cast<double>(inferences);
  // An event and the one inside it, such as an OPERATOR_CALL and its kernel, count as one call.
  calls = (innermost_calls > 0 ? innermost_calls : all_calls) / static_cast<double>(inferences);
}

std::string_view name_of(Role role) {
  constexpr std::array<std::string_view, 8> kNames = {"kernel", "backend", "inserted",    "remainder",
                                                      "opaque", "runtime", "application", "unprofiled"};
  return kNames.at(static_cast<std::size_t>(role));
}

const std::optional<std::string>& Work::module() const {
  static const std::optional<std::string> kNoModule;
  return spans_whole_model ? kNoModule : nearest_location->module;
}

std::string Work::name() const {
  const Reading& reading = main_row().reading;
  if (waits_for_layers) return fmt::format("({} layers)", device ? name_of(*device) : "backend's");
  switch (role) {
    case Role::kRuntime: return std::string(kRuntimeKey);
    case Role::kOpaque: return std::string(kOpaqueKey);
    case Role::kRemainder: return is_opaque ? std::string(kOpaqueKey) : "(unattributed)";
    case Role::kInserted:
    case Role::kUnprofiled: return fmt::format("({})", name_of(reading.remark));
    default: break;
  }
  if (reading.remark == Remark::kTransfer) return fmt::format("({})", name_of(reading.remark));
  if (op) return short_op(*op);
  if (main_row().kind == Kind::kOperator) return "(primitive op)";
  std::string_view label = main_row().label();
  consume(label, "native_call_");
  const bool is_bare_number = main_row().event->naming == Naming::kDelegateNumber && reading.label.empty();
  return fmt::format("{}{}{}", is_bare_number ? "event " : "", label,
                     reading.remark == Remark::kNone ? "" : fmt::format(" ({})", name_of(reading.remark)));
}

std::string Work::event_name() const {
  std::string_view label = main_row().label();
  consume(label, "native_call_");
  const std::size_t mark = label.rfind(" #");
  return std::string(
      mark != std::string_view::npos && all_digits(label.substr(mark + 2)) ? label.substr(0, mark) : label);
}

std::string_view Work::decomposed_from() const {
  const Location& location = main_row().location;
  if (!location.original_op || location.graph == nullptr || main_row().kind == Kind::kDelegate) return {};
  const Graph& graph = *location.graph;
  const Node& node = *location.nodes.front();
  // A sibling is a node that was decomposed from the same ATen node. Nodes that only read weights do not
  // count, since they can be computed ahead of time: an `addmm` beside its weight's transpose is still a
  // whole `linear`.
  const auto is_sibling = [&](std::optional<NodeId> id) {
    return id && graph.nodes[*id].origin == node.origin && !is_quantization(graph.nodes[*id]) &&
           !is_constant(graph, graph.nodes[*id]);
  };
  const bool is_piece =
      std::ranges::any_of(node.inputs,
                          [&](ValueId input) { return is_sibling(graph.values[input].producer); }) ||
      std::ranges::any_of(node.outputs, [&](ValueId output) {
        return std::ranges::any_of(graph.values[output].users, is_sibling);
      });
  return is_piece && *location.original_op != base_op(node.op) ? std::string_view(*location.original_op)
                                                               : std::string_view();
}

std::string Work::identity(bool by_symbol) const {
  if (role == Role::kRuntime) return std::string(kRuntimeKey);
  const Location& own = main_row().location;
  std::string what = by_symbol && own.op ? *own.op : event_name();
  // QNN numbers the operations that it inserts after all the graph's nodes, so any change to the model
  // renumbers them. Identify them by their operator instead.
  if (role == Role::kInserted && !measure().is_runtime())
    what = fmt::format("{} {}", name(), short_op(main_row().reading.op));
  if (role == Role::kOpaque || role == Role::kRemainder) {
    what = fmt::format("{} ({})", by_symbol ? backend().value_or("delegate") : "delegate",
                       role == Role::kOpaque ? "opaque" : "unattributed");
  }
  return by_symbol && !own.module.value_or("").empty() ? *own.module + " " + what : what;
}

std::vector<Work> cut_into_work(std::span<const Block* const> blocks, std::size_t inferences, bool summed) {
  constexpr EventId kRuntime = ~EventId{0};
  std::vector<Work> pieces;
  if (summed) pieces.reserve(blocks.front()->rows.size());
  // Rows of different blocks are merged if they have the same event and first node. The event alone is not
  // enough: where several methods are pooled, one event can stand for a different node in each.
  std::map<std::pair<EventId, const Node*>, std::size_t> positions;
  for (const Block* block : blocks) {
    const std::vector<bool> is_opaque = opaque_rows(*block);
    const std::vector<const Row*> layers = layers_under(*block);
    for (std::size_t i = 0; i < block->rows.size(); ++i) {
      const Row& row = block->rows[i];
      if (row.summed != summed || (!summed && row.kind != Kind::kBackend) || row.is_fused_away()) continue;
      const Row& named = naming_row(*block, row);
      const Role role = role_of(named);
      const auto [entry, is_new] =
          positions.try_emplace({role == Role::kRuntime ? kRuntime : named.column->event,
                                 named.location.nodes.empty() ? nullptr : named.location.nodes.front()},
                                pieces.size());
      if (is_new) pieces.emplace_back(work_named_by(*block, named)).is_opaque = is_opaque[i];
      Work& work = pieces[entry->second];
      if (&row != &work.main_row()) work.parts.push_back({block, &row});
      if (summed && row.kind != Kind::kMethod && layers[i] != nullptr) {
        work.waits_for_layers = true;
        work.device = layers[i]->reading.device;
      }
    }
  }
  for (Work& work : pieces) work.total_up(inferences);
  const auto instruction = [](const Work& work) { return work.main_row().event->instruction; };
  if (!std::ranges::is_sorted(pieces, {}, instruction)) std::ranges::stable_sort(pieces, {}, instruction);
  return pieces;
}

}  // namespace etinspect
