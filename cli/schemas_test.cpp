#include <cstdlib>
#include <fstream>

#include "cli/command.h"
#include "testing/support.h"

namespace etinspect::testing {

// ETINSPECT_UPDATE=1 rewrites the files in schemas/.
TEST_CASE("the published schemas are those of the declared fields", "[cli]") {
  for (CommandMaker* make : kCommands) {
    for (const auto& [name, content] : make()->schemas()) {
      const std::string path = data("../schemas/" + std::string(name) + ".schema.json");
      const std::string text = content.dump(1) + "\n";
      if (std::getenv("ETINSPECT_UPDATE") != nullptr) std::ofstream(path) << text;
      INFO(path);
      CHECK((content_of(path) == text));
    }
  }
}

TEST_CASE("an empty report has the header of a full one", "[cli]") {
  const auto header = [](const Arguments& arguments) {
    return std::string(before(inspect(arguments + Arguments{"--format", "csv"}).out, "\n"));
  };
  const Arguments without_load = Arguments{"load"} + made({kernel_run({{"relu", 5}})});
  CHECK(inspect(without_load + Arguments{"--format", "ndjson"}).out.empty());
  CHECK(header(without_load) == header(Arguments{"load"} + linked("npu")));
  CHECK(header({"memory", data("mlp/run.etdp")}) == header({"memory", data("mlp/allocations.etdp")}));
  CHECK_THAT(refusal(without_load + Arguments{"--sort", "slef", "--json"}), says("no field 'slef'"));
}

TEST_CASE("help offers only what a command honours", "[cli]") {
  CHECK_THAT(inspect({"events", "--help"}).out, says("folded") && says("--samples") && says("--stacks"));
  CHECK_THAT(inspect({"runs", "--help"}).out, !says("folded") && !says("--samples") && !says("--stacks"));
  CHECK_THAT(inspect({"diff", "--help"}).out, says("html") && !says("folded"));
  CHECK_THAT(inspect({"tensors", "--help"}).out, !says("--frequency"));
  CHECK_THAT(refusal(Arguments{"runs", "--samples"} + linked("mlp")), says("has no option --samples"));
}

}  // namespace etinspect::testing
