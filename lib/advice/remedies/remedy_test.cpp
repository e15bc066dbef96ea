#include "advice/remedies/remedy.h"

#include "base/text.h"
#include "testing/support.h"

namespace etinspect::advice {

using testing::says;

TEST_CASE("each remedy has a trial and lines to run, or is worded as something to try", "[advice]") {
  const std::string trials = testing::content_of(testing::data("../docs/advice_trials/small_models.py"));
  const std::string manual = testing::content_of(testing::data("../docs/advice.md"));
  for (const Remedy& remedy : all_remedies()) {
    const std::string name(remedy.name);
    INFO(name);
    CHECK(&remedy_of(remedy.id) == &remedy);
    CHECK(contains(trials, "\n    \"" + name + "\": ") == remedy.is_tried());
    CHECK((!remedy.is_tried() || !remedy.lines.empty()));
    CHECK(remedy.action.starts_with("Try ") != remedy.is_tried());
    CHECK(name.starts_with("try-") != remedy.is_tried());
    CHECK((!remedy.is_tried() || contains(manual, "| `" + name + "` |")));
  }
}

TEST_CASE("an action names the release that it needs, unless the recording has that", "[advice]") {
  const Remedy& passes = remedy_of(RemedyId::kRemoveIdleExpands);
  CHECK_THAT(action_for(passes, parse_release("1.2.0")),
             says("ExecuTorch 1.4 or later") && says("ran on 1.2"));
  CHECK_THAT(action_for(passes, parse_release("nightly")),
             says("ExecuTorch 1.4 or later.") && !says("ran on"));
  CHECK(action_for(passes, parse_release("1.4.0+cpu")) == passes.action);
  CHECK(action_for(passes, parse_release("1.10.0")) == passes.action);
}

}  // namespace etinspect::advice
