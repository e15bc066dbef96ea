#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/tensor.h"

namespace etinspect {

/// One unpickled object. Objects refer to each other by position, since a pickle can share and loop.
struct Pickled {
  enum class Type { kNone, kBool, kInt, kFloat, kText, kBytes, kSequence, kDict, kGlobal, kStorage, kTensor };
  Type type = Type::kNone;
  std::int64_t integer = 0;
  double real = 0;
  /// Text, bytes or a storage's content.
  Bytes bytes;
  /// A global's dotted name, or a storage's key.
  std::string name;
  /// A dict's keys and values alternate.
  std::vector<std::size_t> items;
  /// A storage's element type.
  DType dtype = DType::kUnknown;
  std::optional<Tensor> tensor;
};

struct Pickle {
  std::vector<Pickled> objects;
  std::size_t root = 0;
};

/// Gives the content of the storage with this key.
using StorageSource = std::function<Bytes(const std::string&)>;

/// Reads one pickle of tensors, numbers and containers. Nothing is executed: any other class or function is
/// refused by name.
Pickle unpickle(ByteReader& reader, const StorageSource& storages);

}  // namespace etinspect
