#include "format/html.h"

#include <ostream>

#include "base/text.h"

#include "page_template.h"

namespace etinspect {

void write_html(std::ostream& out, const Report& report,
                const std::vector<std::pair<std::string, std::string>>& tags) {
  Json data = head_json(report, {.options = {"--samples"}});
  report.page(data);
  data["tags"] = field_type::json_of(tags, {});
  // The JSON sits in a script element, and `</script>` in a name would end that, so every `<` is escaped.
  constexpr std::string_view kPlace = "{{data}}";
  const std::string text = json_text(data);
  out << before(kPageTemplate, kPlace);
  for (const std::string_view piece : split(text, '<'))
    out << (piece.data() == text.data() ? "" : "\\u003c") << piece;
  out << after_last(kPageTemplate, kPlace);
}

}  // namespace etinspect
