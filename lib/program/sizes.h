#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/module_path.h"
#include "program/described_program.h"
#include "program/duplicate_weights.h"
#include "program/file_parts.h"

namespace etinspect {

enum class SizeBy { kKind, kModule, kDtype, kWeight };
inline constexpr std::array<std::string_view, 4> kSizeByNames = {"kind", "module", "dtype", "weight"};

/// Where a program's bytes go.
class FileSizes {
 public:
  FileSizes(const DescribedProgram& described, const ModuleDetail& modules);
  FileSizes(const FileSizes&) = delete;
  FileSizes& operator=(const FileSizes&) = delete;

  struct Bucket {
    std::string key;
    std::uint64_t bytes = 0;
    /// With `SizeBy::kWeight`, the weight. Null for the bucket of bytes that are no weight.
    const FilePart* part = nullptr;
  };

  /// Groups the file's bytes, largest bucket first. A part that has no key of this sort, such as padding with
  /// `kModule`, is under its kind in parentheses.
  [[nodiscard]] std::vector<Bucket> buckets(SizeBy by) const;
  /// From the key of `by` down to the part itself, for a flame graph.
  [[nodiscard]] std::vector<std::string> frames_of(const FilePart& part, SizeBy by) const;
  /// Its module or else its operator, then its type: "tok_embeddings float32[256,64]".
  [[nodiscard]] std::string name_of_weight(WeightId id) const;

  const Program& program;
  const WeightOwners owners;
  const std::vector<FilePart> parts;

 private:
  [[nodiscard]] std::string key_of(const FilePart& part, SizeBy by) const;

  ModuleDetail modules_;
};

}  // namespace etinspect
