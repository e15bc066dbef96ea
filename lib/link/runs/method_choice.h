#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "link/runs/method_sieve.h"
#include "link/runs/run_selection.h"

namespace etinspect {

/// What the record and the program say about one layout.
struct MethodChoice {
  /// Instructions that contradict a file, then kernels that no node explains. The fewer, the better the fit.
  using Doubts = std::pair<std::size_t, std::size_t>;

  /// Those that fit equally well; none if no file has such a method.
  std::vector<Candidate> methods;
  /// With the symbols that all of `methods` agree on.
  std::vector<Row> rows;
  Doubts doubts;
  /// Those of the first method.
  std::vector<InstructionId> contradicted;
  std::vector<InstructionId> unaligned;
  /// Why the first method that was ruled out cannot have run.
  std::string misfit;
};

/// Works out which method each run executed, once per layout.
class MethodChooser {
 public:
  MethodChooser(Profile& profile, const std::vector<Calls>& calls, NestOptions options);

  /// Judges the program and the record by `runs` and by each other, and notes that in the profile. A file
  /// that does not fit is dropped from it.
  void fit(const std::vector<LabelledRun>& runs);

  /// Its rows are in execution order.
  MethodChoice& choose(const LabelledRun& run);

 private:
  void fit_program(const std::vector<LabelledRun>& runs);
  void fit_record(const std::vector<LabelledRun>& runs);
  void drop_record(const std::string& other_file, const std::string& misfit);
  void list_candidates();
  MethodChoice labelled_fit(const LabelledRun& run, MethodSieve& sieve);
  MethodChoice best_fit(const Calls& calls, MethodSieve& methods);
  MethodChoice best_among(const Calls& calls, std::span<const Candidate> methods, bool weighs_kernels);
  void report_doubts(const MethodChoice& choice, BlockKind kind);

  Profile& profile_;
  const std::vector<Calls>& calls_;
  NestOptions options_;
  MethodSieve of_record_;
  MethodSieve of_program_;
  /// Towards `limits::kTrialEvents`.
  std::size_t trial_events_ = 0;
  std::map<std::tuple<std::uint32_t, BlockKind, std::optional<std::string>>, MethodChoice> choices_;
};

}  // namespace etinspect
