// An event's parent follows from its instruction and its kind. Timestamps are used only for events that no
// such rule covers, and only after checking that they are on the runtime's clock.
#include "link/nest/nest.h"

#include <algorithm>
#include <stdexcept>
#include "base/lists.h"
#include "base/text.h"
#include "link/nest/time_nesting.h"

namespace etinspect {
namespace {

class Nester {
 public:
  Nester(const Calls& calls, const NestOptions& options)
      : calls_(calls), options_(options), rows_(calls.layout.columns.size()) {
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      rows_[i].event = &calls.event(i);
      rows_[i].column = &calls.layout.columns[i];
      const Framework framework = rows_[i].event->framework;
      if (framework != Framework::kNone && !is_call(framework)) rows_[i].kind = Kind::kMethod;
    }
  }

  std::vector<Row> nest(const Plan* plan) {
    if (calls_.init) rows_[*calls_.init].parent = calls_.load;
    if (calls_.execute && !calls_.has_calls) rows_[*calls_.execute].reading.remark = Remark::kNotProfiled;
    for (const auto& [instruction, call] : calls_.by_instruction) {
      const Instruction* planned = plan != nullptr ? plan->find(instruction) : nullptr;
      nest_call(call, planned != nullptr ? planned->backend : std::nullopt);
    }
    nest_loose_events();
    return std::move(rows_);
  }

 private:
  [[nodiscard]] std::vector<Reading> by_time(const std::vector<std::size_t>& members,
                                             std::optional<std::size_t> host) const {
    const auto columns = mapped(members, [&](std::size_t member) { return rows_[member].column; });
    return read_by_time(columns, host ? rows_[*host].column : nullptr);
  }

  void nest_call(const Call& call, const std::optional<std::string>& backend) {
    std::optional<std::size_t> parent = calls_.execute;
    const auto descend = [&](std::optional<std::size_t> row, Kind kind) {
      if (!row) return;
      rows_[*row].parent = std::exchange(parent, row);
      rows_[*row].kind = kind;
    };
    descend(call.wrapper, Kind::kMethod);
    descend(call.event, call.kind == Framework::kOperatorCall ? Kind::kOperator
                        : call.is_delegate()                  ? Kind::kDelegate
                                                              : Kind::kControl);
    descend(call.kernel, Kind::kKernel);
    if (call.is_delegate()) {
      nest_backend_events(call.inner, parent, backend, call.event);
    } else if (!call.inner.empty()) {
      adopt(call.inner, by_time(call.inner, parent), parent);
    }
  }

  void nest_backend_events(const std::vector<std::size_t>& members, std::optional<std::size_t> parent,
                           std::optional<std::string> backend, std::optional<std::size_t> call) {
    const std::vector<BackendEvent> events = calls_.backend_events(members);
    const Backend* rules = find_backend(backend, events);
    if (rules != nullptr) backend = rules->id;
    std::vector<Reading> readings = rules != nullptr ? rules->read(events) : by_time(members, parent);
    if (backend && options_.backend_units.contains(*backend))
      override_units(events, readings, options_.backend_units.at(*backend));
    adopt(members, std::move(readings), parent);
    for (const std::size_t member : members) rows_[member].kind = Kind::kBackend;
    const auto mark = [&](std::size_t row) {
      rows_[row].backend = rows_[row].location.backend = backend;
      rows_[row].rules = rules;
    };
    std::ranges::for_each(members, mark);
    if (call) mark(*call);
  }

  /// Applies --backend-unit. If only some events are on the backend's clock, only those change. An event
  /// whose id ends in a unit, such as "(cycles)", keeps that unit.
  void override_units(BackendEvents events, std::vector<Reading>& readings, Unit unit) const {
    const bool has_own_clock =
        std::ranges::any_of(readings, [](const Reading& reading) { return reading.own_unit.has_value(); });
    for (std::size_t i = 0; i < readings.size(); ++i) {
      std::optional<Unit>& own = readings[i].own_unit;
      if (own && events[i].name.ends_with("(" + std::string(name_of(*own)) + ")")) continue;
      if (unit == Unit::kTicks) {
        own.reset();
      } else if (own || (!has_own_clock && unit != options_.tick_unit)) {
        own = unit;
      }
    }
  }

  void adopt(const std::vector<std::size_t>& members, std::vector<Reading> readings,
             std::optional<std::size_t> parent) {
    for (std::size_t i = 0; i < members.size(); ++i) {
      Row& row = rows_[members[i]];
      row.reading = std::move(readings[i]);
      row.parent = row.reading.parent ? members[*row.reading.parent] : parent;
      row.summed = !row.reading.own_unit && !row.reading.overlaps;
    }
  }

  /// Nests the events outside any instruction: backends' init events, and whatever the application logs.
  void nest_loose_events() {
    std::map<const Backend*, std::vector<std::size_t>> by_backend;
    std::vector<std::size_t> others;
    for (const std::size_t row : calls_.loose) {
      const Backend* rules = find_backend(std::nullopt, calls_.backend_events({row}));
      const bool is_backends = rules != nullptr || rows_[row].event->naming != Naming::kName;
      (is_backends ? by_backend[rules] : others).push_back(row);
    }
    const std::optional<std::size_t> root = calls_.execute ? calls_.execute
                                            : calls_.init  ? calls_.init
                                                           : calls_.load;
    for (const auto& [rules, members] : by_backend) {
      nest_backend_events(members, root, rules != nullptr ? std::string(rules->id) : options_.only_backend,
                          std::nullopt);
    }
    adopt(others, by_time(others, root), root);
    for (const std::size_t other : others) {
      // An application's span that reaches beyond the method is not part of the method's time, so it gets no
      // parent. `by_time` took it to be on another clock, which is undone here.
      if (std::exchange(rows_[other].reading.own_unit, std::nullopt)) rows_[other].parent.reset();
    }
  }

  const Calls& calls_;
  const NestOptions& options_;
  std::vector<Row> rows_;
};

}  // namespace

std::vector<Row> nest(const Calls& calls, const Plan* plan, const NestOptions& options) {
  return Nester(calls, options).nest(plan);
}

std::vector<Row> in_execution_order(std::vector<Row> rows) {
  std::vector<std::size_t> roots;
  for (std::size_t i = 0; i < rows.size(); ++i)
    (rows[i].parent ? rows[*rows[i].parent].children : roots).push_back(i);
  std::vector<std::size_t> position_of(rows.size());
  std::size_t placed = 0;
  for (std::vector<std::size_t> pending(roots.rbegin(), roots.rend()); !pending.empty();) {
    Row& row = rows[pending.back()];
    position_of[pending.back()] = placed++;
    pending.pop_back();
    if (row.rules != nullptr && row.rules->logs_unordered)
      std::ranges::stable_sort(row.children, {},
                               [&](std::size_t child) { return rows[child].column->first_start; });
    pending.insert(pending.end(), row.children.rbegin(), row.children.rend());
  }
  if (placed < rows.size()) throw std::logic_error("an event lies inside itself");
  for (Row& row : rows) {
    if (row.parent) row.parent = position_of[*row.parent];
    for (std::size_t& child : row.children) child = position_of[child];
  }
  // The rows are reordered in place, since they are large.
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (std::size_t to = 0; (to = position_of[i]) != i; std::swap(position_of[i], position_of[to]))
      std::swap(rows[i], rows[to]);
  }
  return rows;
}

}  // namespace etinspect
