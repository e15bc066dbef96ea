#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/bytes.h"
#include "model/program.h"

namespace etinspect {

/// The index of a .ptd, which holds weights that a program looks up by key. No weight is read.
struct WeightFile {
  struct Entry {
    std::uint64_t bytes = 0;
    /// Null for a delegate's data, which is stored as plain bytes.
    std::optional<DType> dtype;
    Sizes shape;
  };

  /// The file, for messages.
  std::string name;
  std::uint64_t bytes = 0;
  std::unordered_map<std::string, Entry> entries;
};

/// Reads the index of a .ptd, which may be gzipped or a C array. Errors name the file.
WeightFile load_weight_file(const std::string& name, const Bytes& file);

/// Adds the files that the user named to `program.weight_files`, unless they hold none of its weights.
/// Returns a sentence for each way in which they do not fit.
std::vector<std::string> add_named_weight_files(Program& program, const std::vector<WeightFile>& files);

/// Adds a file that was only found nearby, if it holds weights that the program still lacks and contradicts
/// none.
bool add_found_weight_file(Program& program, const WeightFile& file);

/// A sentence on the weights that none of the program's weight files holds; empty if they hold all.
/// `file_names` are those that should have held them.
std::string describe_missing_weights(const Program& program, const std::vector<std::string>& file_names);

}  // namespace etinspect
