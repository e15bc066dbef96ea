#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "link/runs/method_candidates.h"
#include "link/runs/run_selection.h"

namespace etinspect {

/// The method that the runs of one layout executed, according to the ETRecord and the .pte.
struct MethodChoice {
  /// How many instructions contradict the file, and how many kernels no node explains. Fewer is a better fit.
  using Mismatches = std::pair<std::size_t, std::size_t>;

  /// The methods that fit best, and equally well. Empty if none fits.
  std::vector<Candidate> methods;
  /// The events. If several methods fit, each location keeps only what all of them agree on.
  std::vector<Row> rows;
  Mismatches mismatches;
  /// For the first method: the instructions whose kernel contradicts the ETRecord, and the delegate calls
  /// whose kernels do not line up with the program's blob.
  std::vector<InstructionId> contradicted;
  std::vector<InstructionId> unaligned;
  /// Why the first method that was ruled out cannot have run.
  std::string misfit;
};

/// Works out which method each run executed, once per layout.
class MethodChooser {
 public:
  MethodChooser(Profile& profile, const std::vector<Calls>& calls, NestOptions options);

  /// Checks the program and the ETRecord against `runs` and against each other, and notes the result in the
  /// profile. A file that does not fit is removed from the profile.
  void fit(const std::vector<LabelledRun>& runs);

  /// The result's rows are in execution order. Fails if the run's stated method is not the one that it ran.
  MethodChoice& choose(const LabelledRun& run);

 private:
  void fit_program(const std::vector<LabelledRun>& runs);
  void fit_record(const std::vector<LabelledRun>& runs);
  void drop_record(const std::string& other_file, const std::string& misfit);
  void list_candidates();
  MethodChoice labelled_fit(const LabelledRun& run, MethodCandidates& candidates);
  MethodChoice best_fit(const Calls& calls, MethodCandidates& methods);
  MethodChoice best_among(const Calls& calls, std::span<const Candidate> methods, bool weighs_kernels);
  void report_mismatches(const MethodChoice& choice, BlockKind kind);

  Profile& profile_;
  const std::vector<Calls>& calls_;
  NestOptions options_;
  MethodCandidates in_record_;
  MethodCandidates in_program_;
  /// How many events were linked while trying methods. `limits::kTrialEvents` bounds it.
  std::size_t trial_events_ = 0;
  std::map<std::tuple<std::uint32_t, BlockKind, std::optional<std::string>>, MethodChoice> choices_;
};

}  // namespace etinspect
