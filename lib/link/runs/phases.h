#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "link/runs/run_selection.h"

namespace etinspect {

inline constexpr std::string_view kPrefill = "prefill";
inline constexpr std::string_view kDecode = "decode";

struct PhaseOptions {
  enum class Mode {
    kOff,
    /// Splits a method that has a KV cache, unless the user gave phases. The gates do this.
    kSplitCached,
    /// The same, and labels a pair of methods, if one of them has a cache.
    kLabelCached,
    /// `--phase auto`.
    kAlways,
  };

  Mode mode = Mode::kOff;
  /// Those of the program's methods that have a KV cache. A dump shows one too, by its kernels.
  std::set<std::string> cached_methods;
  /// The tokens in each chunk of a prompt; empty if not given.
  std::vector<std::size_t> prompt_chunks;
};

/// Whether the kernel is one with which ExecuTorch's language models fill their KV cache.
bool writes_kv_cache(std::string_view kernel_name);

/// Labels the inferences of one dump as prefill or decode. Their methods are known by now.
void find_phases(std::span<LabelledRun> runs, const Dump& dump, const std::vector<Calls>& calls,
                 const PhaseOptions& options);

}  // namespace etinspect
