// What `inspect record --values` says about the values that it logged; see docs/reference/recorder.md.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace etinspect {

/// One .npz of `--inputs`.
struct NamedInput {
  /// Its file's name, without the extension.
  std::string name;
  /// One letter for each array's NumPy kind, a colon, and a hash of their shapes and elements: "fi:9c1e...".
  std::string digest;
};

struct ValuesIndex {
  /// The inputs in the order in which they ran; empty for made-up inputs. The dump holds the values of the
  /// first.
  std::vector<NamedInput> inputs;
  /// Each says which inner values were not logged, and why.
  std::vector<std::string> omissions;
};

/// Reads the keys that the recorder adds to the recording.json beside the values.
ValuesIndex parse_values_index(std::string_view text);

}  // namespace etinspect
