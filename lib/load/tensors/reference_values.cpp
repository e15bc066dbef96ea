#include "load/tensors/reference_values.h"

#include <algorithm>

#include "base/error.h"
#include "base/limits.h"
#include "load/container/file_kind.h"
#include "load/container/zip_archive.h"
#include "load/tensors/pickle.h"

namespace etinspect {
namespace {

/// `torch.save` writes a zip: `<folder>/data.pkl`, and each storage as `<folder>/data/<key>`.
Pickle load_saved(const Bytes& saved) {
  if (!is_zip(saved.view())) {
    ByteReader reader(saved);
    return unpickle(reader,
                    [](const std::string&) -> Bytes { fail("the pickle refers to data outside itself"); });
  }
  const ZipArchive archive(saved);
  const auto entry = std::ranges::find_if(
      archive.names(), [](const std::string& name) { return name.ends_with("/data.pkl"); });
  if (entry == archive.names().end()) fail("is a zip without data.pkl, so not from torch.save");
  const std::string folder = entry->substr(0, entry->rfind('/') + 1);
  if (archive.has(folder + "byteorder") && archive.read(folder + "byteorder").view() != "little")
    fail("was saved on a big-endian machine");
  std::map<std::string, Bytes> storages;
  ByteReader reader(archive.read(*entry));
  return unpickle(reader, [&](const std::string& key) {
    const auto [storage, is_new] = storages.try_emplace(key);
    if (is_new) storage->second = archive.read(folder + "data/" + key);
    return storage->second;
  });
}

/// Lists the leaves of nested containers, as export flattens a method's inputs and results.
class Flattener {
 public:
  explicit Flattener(const Pickle& pickle)
      : pickle_(pickle), allowance_(pickle.objects.size() * limits::kReadsPerByte) {}

  TensorList leaves_of(std::size_t object) {
    TensorList leaves;
    add(object, 0, leaves);
    return leaves;
  }

 private:
  void add(std::size_t position, std::size_t depth, TensorList& leaves) {
    if (depth > limits::kNesting)
      fail("containers nested deeper than the limit of {} levels", limits::kNesting);
    if (allowance_-- == 0)
      fail("repeats its objects beyond the limit of {} uses each", limits::kReadsPerByte);
    const Pickled& object = pickle_.objects[position];
    switch (object.type) {
      case Pickled::Type::kSequence:
        for (const std::size_t item : object.items) add(item, depth + 1, leaves);
        break;
      case Pickled::Type::kDict:
        for (std::size_t i = 1; i < object.items.size(); i += 2) add(object.items[i], depth + 1, leaves);
        break;
      case Pickled::Type::kBool:
        leaves.emplace_back(Tensor::scalar(DType::kBool, object.integer != 0));
        break;
      case Pickled::Type::kInt: leaves.emplace_back(Tensor::scalar(DType::kInt64, object.integer)); break;
      case Pickled::Type::kFloat: leaves.emplace_back(Tensor::scalar(DType::kFloat64, object.real)); break;
      default: leaves.push_back(object.tensor);
    }
  }

  const Pickle& pickle_;
  std::size_t allowance_;
};

}  // namespace

ReferenceOutputs parse_reference_outputs(const Bytes& saved) {
  const Pickle pickle = load_saved(saved);
  const Pickled& root = pickle.objects[pickle.root];
  if (root.type != Pickled::Type::kDict) fail("is not a dictionary of methods");
  Flattener flattener(pickle);
  ReferenceOutputs outputs;
  for (std::size_t i = 0; i < root.items.size(); i += 2) {
    std::vector<TensorList>& cases =
        outputs[std::string(pickle.objects[root.items[i]].bytes.view().substr(0, 1000))];
    const Pickled& listed = pickle.objects[root.items[i + 1]];
    const auto is_container = [&](std::size_t item) { return !pickle.objects[item].items.empty(); };
    // The exporter saves a list of test cases. A user may instead have passed the results of a single case.
    if (listed.type != Pickled::Type::kSequence || !std::ranges::all_of(listed.items, is_container)) {
      cases.push_back(flattener.leaves_of(root.items[i + 1]));
      continue;
    }
    for (const std::size_t item : listed.items) cases.push_back(flattener.leaves_of(item));
  }
  return outputs;
}

ReferenceOutputs read_reference_outputs(const EtRecord& record) {
  return within(record.name, [&] {
    const ZipArchive archive(record.archive, kRecordMark);
    if (!archive.has("reference_outputs")) {
      fail(
          "has no reference outputs; add them with update_reference_outputs() or a bundled program, or pass "
          "--against");
    }
    const Bytes saved = archive.read("reference_outputs");
    return within("reference_outputs", [&] { return parse_reference_outputs(saved); });
  });
}

TensorList read_representative_inputs(const EtRecord& record) {
  try {
    const Pickle pickle = load_saved(ZipArchive(record.archive, kRecordMark).read("representative_inputs"));
    return Flattener(pickle).leaves_of(pickle.root);
  } catch (const Error&) {
    // The inputs are only used to warn that two runs had different ones, so an ETRecord without them is still
    // usable.
    return {};
  }
}

}  // namespace etinspect
