#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/json.h"
#include "load/container/encodings.h"
#include "load/etrecord/record_loader.h"
#include "load/pte/program_loader.h"
#include "testing/support.h"

namespace etinspect::testing {

/// The cases in testdata/programs that come with their true contents.
inline const std::vector<std::string> kProgramCases = {"branch_state",   "cnn_fp16",
                                                       "cnn_int8",       "cnn_portable",
                                                       "cnn_wide",       "cnn_xnnpack",
                                                       "convnext",       "dropout_relu",
                                                       "dynamic",        "external",
                                                       "gated_two_step", "lookup_tables",
                                                       "rewrites",       "transformer_xnnpack",
                                                       "two_methods"};

inline std::string program_file(const std::string& name, const std::string& file = "model.pte") {
  return data("programs/" + name + "/" + file);
}

inline Program program_of(const std::string& name) {
  return load_program(name, Bytes::of_file(program_file(name)));
}

inline EtRecord record_of_program(const std::string& name) {
  return load_record(name, Bytes::of_file(program_file(name, "model.etrecord")), "");
}

inline Json truth_of(const std::string& name) {
  return parse_json(gunzip(content_of(program_file(name, "truth.json.gz"))));
}

/// Calls `check` with each method of each case, and its true contents.
inline void for_each_true_method(
    const std::function<void(const Program&, const ProgramMethod&, const Json&)>& check) {
  for (const std::string& name : kProgramCases) {
    const Program program = program_of(name);
    const Json methods = truth_of(name).at("methods");
    REQUIRE(program.methods.size() == methods.size());
    for (std::size_t i = 0; i < methods.size(); ++i) {
      INFO(name << " " << program.methods[i].name);
      check(program, program.methods[i], methods[i]);
    }
  }
}

}  // namespace etinspect::testing
