#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "link/profile.h"
#include "time/track_measure.h"

namespace etinspect {

/// One row of one block.
struct Part {
  const Block* block = nullptr;
  const Row* row = nullptr;
};

/// The delegate call that a backend's event is in; the outermost event around it if there is none.
const Row& call_around(const Part& part);

/// Rows whose self times are taken together.
struct TimeSum {
  std::vector<Part> parts;
  /// Per inference; `mean` is in ticks.
  double mean = 0;
  double calls = 0;

  /// Fills in the other members from `parts`.
  void total_up(std::size_t inferences);
};

enum class Role {
  /// With its OPERATOR_CALL, or an event that a kernel logged.
  kKernel,
  /// Any event that a backend logged: a kernel, a shader or a phase.
  kBackendKernel,
  /// A transpose or conversion that the backend put in.
  kInserted,
  /// What a delegate call took beyond the events that it logged.
  kRemainder,
  /// A delegate call that logged nothing.
  kOpaque,
  /// The method's own time, and jumps.
  kRuntime,
  /// A span that the application logged outside any instruction.
  kApplication,
  /// A whole inference without operator events.
  kUnprofiled,
};

std::string_view name_of(Role role);

/// A kernel, a layer or another share of an inference's time: one row of the default table. Roll-ups, diffs,
/// budgets and pictures read the same, so they all name it alike.
struct Work : TimeSum {
  Role role = Role::kKernel;
  /// `location()`, or for an event without nodes of its own, that of the delegate call around it.
  const Location* nearest_location = nullptr;
  /// From its nodes, or else as its backend named it. Null for a transpose or conversion that a backend
  /// added.
  std::optional<std::string> op;
  std::optional<Device> device;
  /// It is in a partition whose nodes share only the root module, which then says nothing about it.
  bool spans_whole_model = false;
  /// It is a delegate call that timed no layer, or one of the phases of such a call.
  bool is_opaque = false;
  /// It is the runtime's wait for layers that a backend timed on its own clock. `device` is theirs.
  bool holds_layers = false;
  /// Kept by `Group::typical`, since the table and its advice both ask.
  mutable std::optional<double> known_typical;

  /// The row that names it: the kernel rather than its OPERATOR_CALL.
  [[nodiscard]] const Row& main_row() const { return *parts.front().row; }
  [[nodiscard]] const Location& location() const { return main_row().location; }
  [[nodiscard]] const std::optional<std::string>& backend() const { return location().backend; }
  /// That of `nearest_location`; null if it `spans_whole_model`.
  [[nodiscard]] const std::optional<std::string>& module() const;
  [[nodiscard]] TrackMeasure measure() const { return measure_of(main_row()); }

  /// For people: "addmm", "(unattributed)", or without symbols the event's name.
  [[nodiscard]] std::string name() const;
  /// The event's name without what only numbers or wraps it: "addmm.out", "Convolution (NHWC, F32) IGEMM".
  [[nodiscard]] std::string event_name() const;
  /// The author's operator, if this is one of several pieces that it was decomposed into; else empty.
  [[nodiscard]] std::string_view whole_op() const;
  /// What stays the same from one build to the next, as ids and handles do not. `by_symbol` uses the module
  /// and the operator, which both builds must then know.
  [[nodiscard]] std::string identity(bool by_symbol) const;
};

inline constexpr std::string_view kRuntimeKey = "(runtime)";
inline constexpr std::string_view kOpaqueKey = "(opaque delegate)";
inline constexpr std::string_view kOuterModuleAdvice =
    "the export recorded no modules inside its branches and loops; torch.export's strict=True does";

/// The time of `blocks`, which hold `inferences` runs of one method, cut into work in execution order. With
/// `summed` false it is instead what backends timed on clocks of their own, or twice.
std::vector<Work> cut_into_work(std::span<const Block* const> blocks, std::size_t inferences, bool summed);

}  // namespace etinspect
