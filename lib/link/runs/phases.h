#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "link/runs/run_selection.h"

namespace etinspect {

struct PhaseOptions {
  /// How much to guess when nobody stated the phases (prefill and decode). Stated phases are used in every
  /// mode.
  enum class Mode {
    /// Guess nothing.
    kOff,
    /// Split a method that has a KV cache into prefill and decode. A diff and a trend do this.
    kSplitCached,
    /// The same, and label two methods as prefill and decode if one of them has a cache.
    kLabelCached,
    /// `--phase auto`: treat the model as a language model, even if no KV cache can be seen.
    kAlways,
  };

  Mode mode = Mode::kOff;
  /// The methods that have a KV cache according to the .pte. A cache is also detected from a dump's kernels.
  std::set<std::string> cached_methods;
  /// From --tokens: the tokens in each call of a prompt. Empty if not given.
  std::vector<std::size_t> prompt_chunks;
  /// Whether the program showed how many calls a prompt takes.
  bool program_sets_chunks = false;
};

/// Whether the kernel is one with which ExecuTorch's language models fill their KV cache.
bool writes_kv_cache(std::string_view kernel_name);

/// Gives the inferences of one dump their phases, from the best source there is, and says which that was.
/// Returns null if they get none. Their methods are known by now, and `calls` has an entry for each layout.
std::optional<PhaseSource> find_phases(std::span<LabelledRun> runs, const Dump& dump,
                                       const std::vector<Calls>& calls, const PhaseOptions& options);

}  // namespace etinspect
