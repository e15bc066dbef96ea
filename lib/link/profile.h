#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "link/fit/health.h"
#include "link/request.h"
#include "link/row.h"
#include "model/program.h"

namespace etinspect {

enum class BlockKind {
  kLoad,
  kInference,
  /// An inference that stopped before its end.
  kFailedInference,
  /// A run under any other name, a run of `Method::step`, or the load or call of a method that only returns a
  /// constant.
  kOther,
};

inline bool is_inference(BlockKind kind) {
  return kind == BlockKind::kInference || kind == BlockKind::kFailedInference;
}

/// "forward", "forward decode", or "inference" when nothing is known.
std::string title_of(const std::optional<std::string>& method, const std::optional<std::string>& phase);

/// The selected runs that share a name, a method, a phase and a set of events.
struct Block {
  std::string name;
  BlockKind kind = BlockKind::kOther;
  std::optional<std::string> method;
  std::optional<std::string> phase;
  /// The method in the ETRecord, when exactly one fits.
  const Method* symbols = nullptr;
  /// The method in the .pte, when exactly one fits.
  const ProgramMethod* planned = nullptr;
  std::vector<const Run*> runs;
  /// Parents before children, in execution order.
  std::vector<Row> rows;
  /// The row of Method::execute, or of the load.
  std::optional<std::size_t> root;
  /// What the self times add up to, over the runs.
  double total_ticks = 0;

  /// Each run's time in `row` that is not in its children.
  [[nodiscard]] std::vector<double> self_ticks_per_run(const Row& row) const;
  [[nodiscard]] std::vector<double> ticks_per_run(const Row& row) const;
  /// The row of each event in the profile that the block has.
  [[nodiscard]] std::unordered_map<EventId, std::size_t> rows_by_event() const;
};

struct SelectedRun {
  const Run* run = nullptr;
  std::size_t block = 0;
  /// Its position among the block's runs.
  std::size_t position = 0;
  /// Its position among its dump's inferences, or among its loads.
  std::size_t number = 0;
  /// What the recording.json says about an inference, if anything.
  const RecordedCall* recorded = nullptr;
};

/// What every analysis starts from: the dumps' events, nested, linked to the ETRecord and the .pte, and
/// grouped into blocks.
struct Profile {
  std::shared_ptr<const Timings> timings;
  /// Each is null if none was given or it does not fit.
  std::shared_ptr<const EtRecord> record;
  std::shared_ptr<const Program> program;
  Timebase timebase;
  /// In order of first appearance.
  std::vector<Block> blocks;
  /// In the order of the dumps.
  std::vector<SelectedRun> runs;
  /// In the order of the dumps, with the calls that the selection left out. Empty unless a recording states
  /// the requests or there are prefill and decode phases.
  std::vector<ServedRequest> requests;
  /// Where the prefill and decode labels came from; null if there are none. If the dumps differ, this is the
  /// least reliable source.
  std::optional<PhaseSource> phase_source;
  /// The loads and warm-ups of the same processes, from the recording's cold/ folder. Null without one.
  std::shared_ptr<const Profile> cold;
  Health health;

  Diagnostics diagnostics;

  /// The profile that holds the loads: `cold` if that has any, or else this one.
  [[nodiscard]] const Profile& with_loads() const;
  [[nodiscard]] std::vector<SelectedRun> runs_of(BlockKind kind) const;
  /// The ticks of the run's root event; null if it has none.
  [[nodiscard]] std::optional<double> duration(const SelectedRun& run) const;
  /// The names of the backends that are known to have run.
  [[nodiscard]] std::set<std::string> backends() const;
  /// Reads `chosen` from their dumps again. `visit` gets each one's position among them, and its log.
  void revisit(const std::vector<SelectedRun>& chosen,
               const std::function<void(std::size_t, const RunLog&)>& visit) const;
};

}  // namespace etinspect
