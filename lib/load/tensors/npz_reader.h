#pragma once

#include <optional>
#include <string>
#include <vector>

#include "load/container/zip_archive.h"
#include "model/tensor.h"

namespace etinspect {

/// One array in NumPy's .npy format.
Tensor parse_npy(const Bytes& bytes);

/// A NumPy archive, compressed or not, whose arrays are read when they are asked for. A single .npy file
/// reads as an archive with the one key `output_0`.
class NpzReader {
 public:
  NpzReader(std::string name, const Bytes& file);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool is_lone_array() const { return lone_.has_value(); }
  [[nodiscard]] std::vector<std::string> keys() const;
  [[nodiscard]] std::optional<Tensor> find(const std::string& key) const;

 private:
  std::string name_;
  std::optional<ZipArchive> archive_;
  std::optional<Tensor> lone_;
};

}  // namespace etinspect
