// A pickle is a program for a stack machine. This reader runs only the opcodes that build data, and
// recognises by name the few calls with which PyTorch saves a tensor.
#include "load/tensors/pickle.h"

#include <algorithm>
#include <unordered_map>

#include "base/error.h"
#include "base/text.h"

namespace etinspect {
namespace {

using Type = Pickled::Type;

constexpr std::string_view kOrderedDict = "collections.OrderedDict";
constexpr std::string_view kTensor = "torch._utils._rebuild_tensor_v2";
constexpr std::string_view kTensorWithDType = "torch._utils._rebuild_tensor_v3";
constexpr std::string_view kParameter = "torch._utils._rebuild_parameter";
constexpr std::string_view kLegacyStorage = "torch.storage._load_from_bytes";
constexpr std::string_view kUntypedStorage = "torch.storage.UntypedStorage";

/// The dtype that a global such as torch.FloatStorage or torch.float16 stands for.
DType dtype_of(std::string_view global) {
  if (global == kUntypedStorage) return DType::kUint8;
  if (!consume(global, "torch.")) return DType::kUnknown;
  return dtype_from_text(global.ends_with("Storage") ? &DTypeInfo::torch_storage : &DTypeInfo::name, global);
}

class Machine {
 public:
  Machine(ByteReader& reader, const StorageSource& storages, bool is_nested)
      : reader_(reader), storages_(storages), is_nested_(is_nested) {}

  Pickle run() {
    for (auto opcode = next<std::uint8_t>(); opcode != '.'; opcode = next<std::uint8_t>()) {
      if (!push_scalar(opcode) && !build_container(opcode) && !use_memo(opcode) && !use_global(opcode)) {
        fail("the pickle has opcode 0x{:02x}, which plain tensors and containers do not need", opcode);
      }
    }
    const std::size_t root = pop();
    return {std::move(objects_), root};
  }

 private:
  template <typename Number>
  Number next() {
    return reader_.take_number<Number>();
  }

  bool push(Pickled object) {
    stack_.push_back(objects_.size());
    objects_.push_back(std::move(object));
    return true;
  }

  [[nodiscard]] std::size_t top() const {
    if (stack_.size() <= (marks_.empty() ? 0 : marks_.back()))
      fail("the pickle is damaged: its stack runs empty");
    return stack_.back();
  }

  std::size_t pop() {
    const std::size_t object = top();
    stack_.pop_back();
    return object;
  }

  std::vector<std::size_t> pop_many(std::size_t count) {
    std::vector<std::size_t> items(count);
    for (std::size_t i = count; i-- > 0;) items[i] = pop();
    return items;
  }

  std::vector<std::size_t> pop_to_mark() {
    if (marks_.empty()) fail("the pickle is damaged: a mark is missing");
    std::vector<std::size_t> items = pop_many(stack_.size() - marks_.back());
    marks_.pop_back();
    return items;
  }

  Pickled& expect(std::size_t object, Type type) {
    if (objects_[object].type != type)
      fail("the pickle is damaged, or holds something that is not a plain tensor");
    return objects_[object];
  }

  bool push_scalar(std::uint8_t opcode) {
    switch (opcode) {
      case 0x80: reader_.take(1); return true;  // PROTO
      case 0x95: reader_.take(8); return true;  // FRAME
      case 'N': return push({});
      case 0x88: return push({Type::kBool, 1});
      case 0x89: return push({Type::kBool, 0});
      case 'K': return push({Type::kInt, next<std::uint8_t>()});
      case 'M': return push({Type::kInt, next<std::uint16_t>()});
      case 'J': return push({Type::kInt, next<std::int32_t>()});
      case 0x8a: return push_long(reader_.take(next<std::uint8_t>()));
      case 'G': return push_big_endian_double(reader_.take(sizeof(double)));
      case 0x8c: return push_bytes(Type::kText, next<std::uint8_t>());
      case 'X': return push_bytes(Type::kText, next<std::uint32_t>());
      case 'C': return push_bytes(Type::kBytes, next<std::uint8_t>());
      case 'B': return push_bytes(Type::kBytes, next<std::uint32_t>());
      case 0x8e: return push_bytes(Type::kBytes, next<std::uint64_t>());
      default: return false;
    }
  }

  bool push_big_endian_double(std::string_view bytes) {
    const std::string reversed(bytes.rbegin(), bytes.rend());
    return push({.type = Type::kFloat, .real = load_unaligned<double>(reversed.data())});
  }

  bool push_bytes(Type type, std::uint64_t count) {
    return push({.type = type, .bytes = reader_.take_bytes(count)});
  }

  /// Only the legacy format's magic number is wider than 64 bits, and its value is not needed.
  bool push_long(std::string_view bytes) {
    if (bytes.size() > sizeof(std::int64_t)) return push({});
    std::int64_t value = !bytes.empty() && (bytes.back() & 0x80) != 0 ? -1 : 0;
    bytes.copy(reinterpret_cast<char*>(&value), bytes.size());
    return push({Type::kInt, value});
  }

  bool build_container(std::uint8_t opcode) {
    switch (opcode) {
      case '(': marks_.push_back(stack_.size()); return true;
      case ']':
      case ')': return push({Type::kSequence});
      case '}': return push({Type::kDict});
      case 't': return push({.type = Type::kSequence, .items = pop_to_mark()});
      case 0x85:
      case 0x86:
      case 0x87: return push({.type = Type::kSequence, .items = pop_many(opcode - 0x84)});
      case 'a': return extend(Type::kSequence, pop_many(1));
      case 'e': return extend(Type::kSequence, pop_to_mark());
      case 's': return extend(Type::kDict, pop_many(2));
      case 'u': return extend(Type::kDict, pop_to_mark());
      default: return false;
    }
  }

  bool extend(Type type, const std::vector<std::size_t>& items) {
    if (type == Type::kDict && items.size() % 2 != 0) fail("the pickle is damaged: a key has no value");
    std::vector<std::size_t>& all = expect(top(), type).items;
    all.insert(all.end(), items.begin(), items.end());
    return true;
  }

  bool use_memo(std::uint8_t opcode) {
    if (opcode == 0x94) {
      const auto key = static_cast<std::uint32_t>(memo_.size());
      memo_[key] = top();
      return true;
    }
    if (opcode != 'q' && opcode != 'r' && opcode != 'h' && opcode != 'j') return false;
    const std::uint32_t key = opcode == 'q' || opcode == 'h' ? next<std::uint8_t>() : next<std::uint32_t>();
    if (opcode == 'q' || opcode == 'r') memo_[key] = top();
    if (!memo_.contains(key)) fail("the pickle is damaged: it refers to an object that it never made");
    if (opcode == 'h' || opcode == 'j') stack_.push_back(memo_[key]);
    return true;
  }

  bool use_global(std::uint8_t opcode) {
    if (opcode == 'c') {
      const std::string_view module = reader_.take_line();
      return push_global(module, reader_.take_line());
    }
    if (opcode == 0x93) {
      const std::vector<std::size_t> names = pop_many(2);
      return push_global(expect(names[0], Type::kText).bytes.view(),
                         expect(names[1], Type::kText).bytes.view());
    }
    if (opcode == 'Q') return push(storage(expect(pop(), Type::kSequence).items));
    if (opcode != 'R') return false;
    const std::vector<std::size_t> call = pop_many(2);
    return push(reduce(expect(call[0], Type::kGlobal).name, expect(call[1], Type::kSequence).items));
  }

  bool push_global(std::string_view module, std::string_view name) {
    const std::string global = fmt::format("{}.{}", module.substr(0, 200), name.substr(0, 200));
    constexpr std::array kKnown = {kOrderedDict, kTensor, kTensorWithDType, kParameter, kLegacyStorage};
    if (std::ranges::count(kKnown, global) == 0 && dtype_of(global) == DType::kUnknown) {
      fail("the pickle asks for {}, which is refused: only tensors and containers are read", global);
    }
    return push({.type = Type::kGlobal, .name = global});
  }

  /// From ("storage", type, key, device, count).
  Pickled storage(const std::vector<std::size_t>& id) {
    if (id.size() < 5) fail("the pickle is damaged: a storage is not described");
    const std::string key(expect(id[2], Type::kText).bytes.view().substr(0, 200));
    return {.type = Type::kStorage,
            .bytes = storages_(key),
            .name = key,
            .dtype = dtype_of(expect(id[1], Type::kGlobal).name)};
  }

  Sizes numbers(std::size_t tuple) {
    Sizes values;
    for (const std::size_t item : expect(tuple, Type::kSequence).items) {
      values.push_back(expect(item, Type::kInt).integer);
      // Called only for its check on the rank, which fails before a very long tuple can be copied many times.
      element_count(Sizes(values.size()));
    }
    return values;
  }

  Pickled reduce(const std::string& function, const std::vector<std::size_t>& arguments) {
    if (function == kOrderedDict && arguments.empty()) return {Type::kDict};
    if (function == kParameter && !arguments.empty()) return expect(arguments[0], Type::kTensor);
    if (function == kLegacyStorage && arguments.size() == 1 && !is_nested_)
      return legacy_storage(expect(arguments[0], Type::kBytes).bytes);
    const bool has_dtype = function == kTensorWithDType && arguments.size() >= 7;
    if (!has_dtype && (function != kTensor || arguments.size() < 4))
      fail("the pickle calls {} in a way that no saved tensor does", function);
    const Pickled& data = expect(arguments[0], Type::kStorage);
    const DType dtype = has_dtype ? dtype_of(expect(arguments[6], Type::kGlobal).name) : data.dtype;
    const auto offset = static_cast<std::uint64_t>(expect(arguments[1], Type::kInt).integer);
    if (offset > data.bytes.size() / info(dtype).bytes) fail("a tensor starts past the end of its data");
    return {.type = Type::kTensor,
            .tensor = Tensor({dtype, numbers(arguments[2]), numbers(arguments[3])},
                             data.bytes.slice(offset * info(dtype).bytes))};
  }

  /// Reads a storage in `torch.save`'s legacy format: five pickles (magic, version, platform, the storage,
  /// its key), an element count, then the data.
  Pickled legacy_storage(const Bytes& bytes) {
    const auto [entry, is_new] = legacy_storages_.try_emplace(bytes.view().data());
    if (!is_new) return entry->second;
    ByteReader reader(bytes);
    const StorageSource none = [](const std::string&) { return Bytes(); };
    Pickled found;
    for (int part = 0; part < 5; ++part) {
      const Pickle pickle = Machine(reader, none, true).run();
      if (part == 3) found = pickle.objects[pickle.root];
    }
    if (found.type != Type::kStorage) fail("the pickle is damaged: a storage is missing");
    reader.take(sizeof(std::uint64_t));
    found.bytes = reader.take_bytes(reader.remaining());
    return entry->second = found;
  }

  ByteReader& reader_;
  const StorageSource& storages_;
  bool is_nested_;
  std::vector<Pickled> objects_;
  std::vector<std::size_t> stack_;
  std::vector<std::size_t> marks_;
  std::unordered_map<std::uint32_t, std::size_t> memo_;
  /// Keyed by the address of their bytes, so that a storage that is used twice is read once.
  std::unordered_map<const char*, Pickled> legacy_storages_;
};

}  // namespace

Pickle unpickle(ByteReader& reader, const StorageSource& storages) {
  return Machine(reader, storages, false).run();
}

}  // namespace etinspect
