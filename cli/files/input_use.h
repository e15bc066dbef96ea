#pragma once

#include <set>
#include <string>

namespace etinspect {

/// What a command has read, from which follows whether each of its options could take effect.
struct InputUse {
  /// As they were named, or with their folder in front.
  std::set<std::string> paths;
  bool has_dumps = false;
  bool has_etrecord = false;
  /// Whether --method and --only chose among a program's methods, as they do without dumps.
  bool chose_methods = false;
  /// Whether runs were found to be a language model's prefill or decode.
  bool has_token_phases = false;
  /// The methods and phases of the runs that count.
  std::set<std::string> labels;
};

}  // namespace etinspect
