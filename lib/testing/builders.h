#pragma once

// Made-up inputs, for the tests, the benchmark and the fuzzers.

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "format/zip_writer.h"
#include "model/event.h"

namespace etinspect::testing {

inline constexpr InstructionId kOutside = -1;

struct Timed {
  std::string name;
  InstructionId instruction = kOutside;
  Ticks start = 0;
  Ticks end = 0;
  std::string metadata;
  Naming naming = Naming::kName;
};

struct Logged {
  /// `kOutside` for a result.
  InstructionId instruction = kOutside;
  /// One is a tensor and several are a list. With none it is the scalar.
  std::vector<std::pair<TensorLayout, std::int64_t>> tensors_and_offsets;
  std::int64_t scalar = 0;
  std::string delegate_id;
};

struct MadeRun {
  std::vector<std::variant<Timed, Logged>> events;
  std::string name = "Execute";
  int bundled_input = -1;
};

/// A size-prefixed ETDump.
std::string make_dump(const std::vector<MadeRun>& runs);

/// A backend's event in instruction 0, with a text id.
Timed delegate_event(std::string id, Ticks start, Ticks end, std::string metadata = "");

/// An inference that is one delegate call, from tick 1000 to 11000, around `inside`.
MadeRun delegate_run(const std::vector<Timed>& inside);

/// An inference of kernels, given by operator and ticks. Each call adds 2 ticks, and the method 10.
MadeRun kernel_run(const std::vector<std::pair<std::string, Ticks>>& kernels);

using Entries = std::vector<std::pair<std::string, std::string>>;
std::string make_zip(const Entries& entries, ZipWriter::Entry kind = {});
Entries entries_of_zip(const Bytes& zip);

struct MadeNode {
  /// Such as "aten.relu.default".
  std::string op;
  std::string module;
  /// By default it reads the node before it.
  std::optional<std::vector<int>> inputs;
};

/// The graph of nodes `n1`, `n2`, ... with handles 1, 2, ..., each on that line of model.py. Input 0 is `x`.
std::string make_graph(const std::vector<MadeNode>& nodes);

/// A record of one method; the maps are JSON keyed by instruction.
std::string make_record(const std::vector<MadeNode>& nodes, const std::string& handles,
                        const std::string& delegates = "{}");

/// The same with all the nodes in one call of `backend`.
std::string make_delegated_record(const std::vector<MadeNode>& nodes, const std::string& backend,
                                  const std::string& delegate_map = "{}");

/// Methods `m0`, `m1`, ... that are chains of kernels, and a run of each. A method's last kernels spell its
/// number.
struct MadeMethods {
  std::string record;
  std::vector<MadeRun> runs;
};
MadeMethods make_methods(int methods, int kernels);

std::string encode_base64(std::string_view bytes);

/// What Arm's runner prints, from release 1.0 on.
std::string console_log(const std::string& dump, const std::string& preamble = "");

}  // namespace etinspect::testing
