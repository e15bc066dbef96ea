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
  /// A kernel together with its OPERATOR_CALL, or an event that a kernel logged.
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
/// budgets and pictures are all built from these, so they agree on names.
struct Work : TimeSum {
  Role role = Role::kKernel;
  /// `location()`, or for an event without nodes of its own, that of the delegate call around it.
  const Location* nearest_location = nullptr;
  /// The operator, from the linked nodes or else as the backend named it. Null for a transpose or conversion
  /// that a backend added.
  std::optional<std::string> op;
  std::optional<Device> device;
  /// Set if this is a delegate call, or an unlinked event in one, whose nodes have only the root module in
  /// common. "Root" would say nothing about where the time went, so `module()` is null.
  bool spans_whole_model = false;
  /// It is a delegate call that timed no layer, or one of the phases of such a call.
  bool is_opaque = false;
  /// Set if this is the time that the runtime waited for layers that a backend timed in GPU time or NPU
  /// cycles. `device` is then the device that ran those layers.
  bool waits_for_layers = false;
  /// The cached result of `Group::typical`, which both the table and the advice need.
  mutable std::optional<double> known_typical;

  /// The row that names it: the kernel rather than its OPERATOR_CALL.
  [[nodiscard]] const Row& main_row() const { return *parts.front().row; }
  [[nodiscard]] const Location& location() const { return main_row().location; }
  [[nodiscard]] const std::optional<std::string>& backend() const { return location().backend; }
  /// The module of `nearest_location`; null if `spans_whole_model` is set.
  [[nodiscard]] const std::optional<std::string>& module() const;
  [[nodiscard]] TrackMeasure measure() const { return measure_of(main_row()); }

  /// For people: "addmm", "(unattributed)", or without symbols the event's name.
  [[nodiscard]] std::string name() const;
  /// The event's name without the prefix "native_call_" or a suffix such as " #3": "addmm.out", "Convolution
  /// (NHWC, F32) IGEMM".
  [[nodiscard]] std::string event_name() const;
  /// The operator that the model's author called, if it was decomposed into several nodes and this is one of
  /// them; else empty.
  [[nodiscard]] std::string_view decomposed_from() const;
  /// A key that matches this row across builds, which instruction ids and debug handles cannot do. With
  /// `by_symbol` it is made of the module and the operator, so both builds must know those.
  [[nodiscard]] std::string identity(bool by_symbol) const;
};

inline constexpr std::string_view kRuntimeKey = "(runtime)";
inline constexpr std::string_view kOpaqueKey = "(opaque delegate)";
inline constexpr std::string_view kOuterModuleAdvice =
    "the export recorded no modules inside its branches and loops; torch.export's strict=True does";

/// Cuts the time of `blocks`, which hold `inferences` runs of one method, into `Work` rows in execution
/// order. With `summed`, these are the rows that add up to the latency. Without it, they are the backend
/// events outside that sum: those in GPU time or NPU cycles, and those that overlap others.
std::vector<Work> cut_into_work(std::span<const Block* const> blocks, std::size_t inferences, bool summed);

}  // namespace etinspect
