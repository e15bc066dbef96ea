#include "cli/recorder.h"

#include <filesystem>
#include <optional>

#include "base/error.h"
#include "base/os/launch.h"

namespace etinspect {

Usage recorder_usage() {
  return {"record",
          "PTE [NEW_PTE]",
          "Run a program on this machine and record it (needs Python)",
          {{"inspect record model.pte", "A recording in model.profile, with its profile and top advice"},
           {"inspect record old.pte new.pte -o runs", "Two builds in turns, for `inspect diff runs`"},
           {"inspect record --help", "Its options"}}};
}

int run_recorder(const std::vector<std::string>& arguments) {
  const std::string name = "etinspect-record";
  // pip installs both in one folder, which is not on the PATH unless its environment is active.
  if (const std::optional<std::string> own = os::own_executable()) {
    const std::string beside = std::filesystem::path(*own).replace_filename(name).string();
    if (const std::optional<int> status = os::hand_over_to(beside, arguments)) return *status;
  }
  if (const std::optional<int> status = os::hand_over_to(name, arguments)) return *status;
  fail("`inspect record` needs {}, which is not on the PATH: pip install etinspect executorch", name);
}

}  // namespace etinspect
