// The interface between the linker and the code for each backend. A `Backend` says how to read the events
// inside a delegate call, and how to match them to the nodes of the graph and of the delegate's blob.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "base/units.h"
#include "model/delegate.h"
#include "model/event.h"
#include "model/plan.h"
#include "ops/operators.h"

namespace etinspect {

/// The first occurrence of an event inside one delegate call, or inside one load.
struct BackendEvent {
  std::string_view name;
  Naming naming = Naming::kDelegateText;
  std::string_view metadata;
  Ticks start = 0;
  Ticks ticks = 0;
};

/// In the order in which they were logged.
using BackendEvents = std::span<const BackendEvent>;

/// Why an event's time belongs to no node.
enum class Remark {
  kNone,
  kInsertedTranspose,
  kInsertedConversion,
  kInsertedReshape,
  kTransfer,
  kProfilingOverhead,
  kNotProfiled,
  /// The event logs 0, and the next event logs the time of both.
  kFusedIntoNext,
};

/// "inserted transpose"; empty for `kNone`.
std::string_view name_of(Remark remark);
inline bool is_inserted(Remark remark) {
  return remark == Remark::kInsertedTranspose || remark == Remark::kInsertedConversion ||
         remark == Remark::kInsertedReshape;
}

enum class Device { kCpu, kGpu, kNpu };
/// "GPU".
std::string_view name_of(Device device);

/// The interpretation of one backend event: its clock, its parent, its label, and how its time counts.
struct Reading {
  /// The unit of a figure on the backend's clock, such as GPU time or NPU cycles; null for the runtime's
  /// ticks.
  std::optional<Unit> own_unit;
  /// The position of its parent among the call's events; null for a child of the call itself.
  std::optional<std::size_t> parent;
  /// A readable name, where the id is not one.
  std::string label;
  /// The operator, where the id names it.
  std::string op;
  /// Its key in the ETRecord's delegate map, where that is not the id; empty if it has none.
  std::optional<std::string> map_key;
  Remark remark = Remark::kNone;
  bool estimated = false;
  /// True if its siblings count some of the same time, as with a figure for the whole call.
  bool overlaps = false;
  /// True for a stage of the delegate call, such as copying its inputs, or for a total. Neither belongs to a
  /// layer. This is unrelated to the prefill and decode phases of a language model.
  bool is_phase = false;
  /// What ran it, where the backend says.
  std::optional<Device> device;
};

/// What a program's blob says that one event ran.
struct BlobKernel {
  /// Positions among the blob's nodes: the main one, then any whose work it does too. Empty if they cannot be
  /// told.
  std::vector<std::uint32_t> nodes;
  /// True if the node ran as two kernels, and this is the second, which applies its fused activation.
  bool is_activation = false;
  /// The operator's name and the result's type, both as the backend has them.
  std::string op;
  std::optional<TensorType> type;
  Remark remark = Remark::kNone;
};

struct BlobAlignment {
  /// One per event, or none at all.
  std::vector<BlobKernel> kernels;
  /// `kDoubtful` events differ from the blob in a way that a newer runtime could have caused.
  enum class Fit { kFits, kDoubtful, kMismatch } fit = Fit::kFits;
};

/// The nodes of one delegate call, in the order in which the backend got them.
struct Partition {
  const Graph& graph;
  std::span<const NodeId> nodes;
  /// Set only with a .pte: the blob that the nodes were compiled into, and the result of `align_blob`.
  const Delegate* blob = nullptr;
  std::span<const BlobKernel> kernels;
  /// False if some of `nodes` may have run elsewhere, as when a handle is shared with another call.
  bool is_certain = false;
  /// The delegate call's entry in the ETRecord, which has the backend's own map from event ids to debug
  /// handles. Null if the ETRecord does not list the call.
  const Instruction* mapped = nullptr;
};

struct Alignment {
  struct Match {
    /// The node that the event ran, then any that were fused into it.
    std::vector<NodeId> nodes;
    Remark remark = Remark::kNone;
    /// If true, `nodes` are candidates and not a fused group: the event ran one of them or a part of them,
    /// and nothing says which.
    bool is_one_of = false;
  };
  /// One per event, or none at all.
  std::vector<Match> matches;
  /// Whether the events can have come from this partition; null if they do not tell.
  std::optional<bool> fits;
  /// How many events are of an operator that the partition lacks. The backend may have derived them from
  /// another operator, so they do not rule a method out; they only help to choose between methods.
  std::size_t foreign_kernels = 0;
};

/// The heap that one node of a blob keeps for as long as its method is loaded.
struct NodeHeap {
  /// The backend's own copy of the node's weights.
  std::uint64_t weight_bytes = 0;
  /// The indirection buffer: the node's table of pointers into its input.
  std::uint64_t indirection_bytes = 0;
};

/// The heap that a backend takes for one blob.
struct DelegateHeap {
  /// One per node of the blob.
  std::vector<NodeHeap> nodes;
  /// Needed only during a call, so all the backend's blobs share it.
  std::uint64_t workspace_bytes = 0;
  /// The backend's own structures.
  std::uint64_t runtime_bytes = 0;
  /// False if the blob has nodes or values of a newer kind, whose memory is not counted.
  bool is_complete = true;
};

/// What is known about one backend. Functions that it has no use for stay null.
struct Backend {
  /// Its name in an ETRecord.
  std::string_view id;
  /// Whether the events look like this backend's. Used where no file names the backend.
  bool (*recognizes)(BackendEvents) = nullptr;
  /// One reading per event.
  std::vector<Reading> (*read)(BackendEvents) = nullptr;
  /// Infers the events' nodes from their order and names. Its answers take precedence over the ETRecord's
  /// delegate map.
  Alignment (*align)(BackendEvents, const Partition&) = nullptr;
  /// For a backend whose blob can be read: each event's nodes in the blob, and whether a partition can have
  /// been compiled into the blob.
  BlobAlignment (*align_blob)(BackendEvents, const Delegate&) = nullptr;
  bool (*may_compile_to)(const Partition&, const Delegate&) = nullptr;
  /// Finds the graph nodes behind each node of the blob. It needs no ETDump.
  Alignment (*align_compiled)(const Partition&, const Delegate&) = nullptr;
  /// `weights` are the program's. Null if the blob does not tell.
  std::optional<DelegateHeap> (*heap_of)(const Delegate&, std::span<const Weight> weights) = nullptr;
  std::optional<Json> (*decode_metadata)(std::string_view bytes) = nullptr;
  /// Advice to the user on how to make the backend log events.
  std::string_view profiling_hint;
  /// True if the backend logs only the stages of a call and never a layer, however it is built.
  bool times_no_layers = false;
  /// Where its weights are while it runs, if that is known.
  std::string_view weights_note;
  /// True if it logs its events out of order, so that they must be sorted by their start.
  bool logs_unordered = false;
  /// True if every event of the backend is a kernel. Other backends log stages, which look alike in every
  /// partition.
  bool logs_kernels = false;
  /// How its times are arrived at, if they are estimates.
  std::string_view estimate_note;
  /// Why a gate on the runtime's ticks can miss a regression here, if it can.
  std::string_view gate_caveat;
  /// What the names of its counters in a console log start with, and the one that counts all its cycles.
  std::string_view counter_prefix;
  std::string_view cycle_counter;
  /// Whether a counter is one of its own that counts cycles rather than events.
  bool (*counts_cycles)(std::string_view counter) = nullptr;
};

/// The backend called `id`, or without one the backend that logs such events. Null for an unknown one.
const Backend* find_backend(const std::optional<std::string>& id, BackendEvents events);

/// True for the backends that log no event, however they are built.
bool logs_nothing(std::string_view id);

/// The backend that prints this counter in a console log, or null.
const Backend* backend_of_counter(std::string_view counter);
/// Cycles or a plain count.
Unit counter_unit(std::string_view counter);

/// JSON where the bytes are JSON or a layout that `backend` knows, else {"hex": ...}; null if empty.
Json decode_metadata(const Backend* backend, std::string_view bytes);

/// Nests events by name. `parents_of` lists the names that an event may lie in, innermost first.
std::vector<Reading> nest_by_name(BackendEvents events,
                                  std::vector<std::string_view> (*parents_of)(std::string_view));

}  // namespace etinspect
