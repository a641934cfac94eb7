#include "manifest/templates.h"

#include <fmt/core.h>

#include <optional>

#include "core/error.h"
#include "manifest/run_values.h"
#include "manifest/template_filters.h"
#include "manifest/text.h"

namespace waybill::manifest {
namespace {

using Shape = YamlNode::Shape;

constexpr size_t kMaxNesting = 8;
constexpr size_t kMaxFilledDepth = 64;
/// Bytes of text, and a few more for each value, so that templates cannot multiply without bound.
constexpr size_t kMaxWork = size_t{8} << 20;
constexpr size_t kWorkOfRefusal = 2048;

/// Takes the text up to the next `separator` outside quotes and parentheses.
std::string_view takeUntil(std::string_view& rest, char separator) {
  size_t at = 0;
  for (int depth = 0; at < rest.size() && (rest[at] != separator || depth > 0); ++at) {
    if (rest[at] == '\'' || rest[at] == '"') at = std::min(rest.find(rest[at], at + 1), rest.size() - 1);
    depth += rest[at] == '(' ? 1 : rest[at] == ')' ? -1 : 0;
  }
  const std::string_view piece = trim(rest.substr(0, at));
  rest.remove_prefix(std::min(at + 1, rest.size()));
  return piece;
}

class Filler {
 public:
  Filler(const YamlNode& variables, const YamlNode* manifest, Report& report, size_t& work)
      : variables_(variables),
        manifest_(manifest),
        report_(report),
        work_(work),
        workLimit_(work + kMaxWork) {}

  YamlNode fill(const YamlNode& node, size_t depth = 0) {
    YamlNode filled{.shape = node.shape,
                    .line = node.line,
                    .key = node.key,
                    .spelledOut = node.spelledOut,
                    .reported = node.reported};
    if (nesting_ == 0 && work_ > workLimit_) {
      filled.reported = true;
      return filled;
    }
    try {
      charge(sizeof(YamlNode) + node.key.size() + node.text.size());
      if (depth > kMaxFilledDepth)
        refuse(fmt::format("with its templates filled in, values are nested more than {} deep",
                           kMaxFilledDepth));
      for (const YamlNode& child : node.children) filled.children.push_back(fill(child, depth + 1));
      depth_ = depth;
      if (node.shape == Shape::Text) fillText(node.text, filled);
    } catch (const Error& error) {
      if (nesting_ > 0) throw;
      report_.add(node.line, error.what());
      work_ += kWorkOfRefusal;
      filled.reported = true;
    }
    return filled;
  }

 private:
  [[noreturn]] static void refuse(const std::string& message) { throw Error(ErrorKind::Usage, message); }

  void charge(size_t work) {
    work_ += work;
    if (work_ > workLimit_) refuse("with its templates filled in, a table's manifest exceeds 8 MiB");
  }

  void fillText(std::string_view text, YamlNode& filled) {
    if (text.find("%}", text.find("{%")) != std::string_view::npos)
      refuse("{% statements %} are not supported; use vars and overrides");
    const std::string_view whole = trim(text);
    while (const std::optional<Placeholder> found = findPlaceholder(text)) {
      filled.text += text.substr(0, found->start);
      const std::string_view written = text.substr(found->start, found->end - found->start);
      text.remove_prefix(found->end);
      std::optional<YamlNode> value = evaluate(found->content);
      if (value && value->shape != Shape::Text) {
        if (written != whole) refuse(fmt::format("{} is not text, so it must stand alone", show(written)));
        filled.shape = value->shape;
        filled.spelledOut = value->spelledOut;
        filled.children = std::move(value->children);
        return;
      }
      filled.text += value ? value->text : written;
    }
    filled.text += text;
  }

  /// Nothing if the expression is to stay as it is.
  std::optional<YamlNode> evaluate(std::string_view expression) {
    const std::string_view name = takeUntil(expression, '|');
    std::optional<YamlNode> value = valueOf(name);
    if (!value && RunValues::isToken(name)) {
      if (!expression.empty()) refuse(fmt::format("{} is a value of the run, which takes no filter", name));
      return std::nullopt;
    }
    while (!expression.empty()) {
      std::string_view call = takeUntil(expression, '|');
      if (call.ends_with(')')) call.remove_suffix(1);
      const std::string_view filter = takeUntil(call, '(');
      std::vector<std::string> arguments;
      while (!call.empty()) arguments.push_back(textOf(takeUntil(call, ',')));
      if (filter == "default" && arguments.size() == 1) {
        if (!value) value = YamlNode{.shape = Shape::Text, .text = arguments[0]};
      } else if (value) {
        if (value->shape != Shape::Text) refuse(fmt::format("{} is not text, so it takes no filter", name));
        value->text = applyFilter(filter, value->text, arguments, kMaxWork);
        charge(value->text.size());
      }
    }
    if (!value && manifest_ != nullptr) refuse(unknown(name));
    return value;
  }

  static std::string unknown(std::string_view name) {
    return fmt::format("unknown variable {}; set it under vars", show(name));
  }

  std::string textOf(std::string_view operand) {
    const std::optional<YamlNode> value = valueOf(operand);
    if (!value || value->shape != Shape::Text) refuse(unknown(operand));
    return value->text;
  }

  const YamlNode* find(const YamlNode& map, std::string_view key) {
    charge(map.children.size());
    return map.find(key);
  }

  std::optional<YamlNode> valueOf(std::string_view operand) {
    const bool quoted =
        operand.find_first_of("'\"") == 0 && operand.find(operand[0], 1) == operand.size() - 1;
    if (quoted)
      return YamlNode{.shape = Shape::Text, .text = std::string(operand.substr(1, operand.size() - 2))};
    if (operand.find_first_of(kDigits) == 0 && isWord(operand, "."))
      return YamlNode{.shape = Shape::Text, .text = std::string(operand)};
    const Words path = split(operand, '.');
    if (!isWord(operand, "_.") || path.empty())
      refuse(fmt::format("{} is not supported in a template; write a name, with filters if needed",
                         show(operand)));
    const YamlNode* node =
        manifest_ == nullptr || find(variables_, path[0]) != nullptr ? &variables_ : manifest_;
    for (size_t i = 0; i < path.size() && node != nullptr; ++i) node = find(*node, path[i]);
    if (node == nullptr) return std::nullopt;
    if (nesting_ == kMaxNesting) refuse(fmt::format("the variable {} is defined by itself", show(operand)));
    ++nesting_;
    try {
      const size_t depth = depth_;
      YamlNode value = fill(*node, depth);
      depth_ = depth;
      --nesting_;
      return value;
    } catch (const Error&) {
      --nesting_;
      throw;
    }
  }

  const YamlNode& variables_;
  const YamlNode* manifest_;  ///< Null while only variables are filled in.
  Report& report_;
  size_t nesting_ = 0;
  size_t depth_ = 0;  ///< Of the text that is being filled in.
  size_t& work_;
  const size_t workLimit_;
};

}  // namespace

YamlNode fillTemplates(const YamlNode& manifest, const YamlNode& variables, Report& report, size_t& work) {
  return Filler(variables, &manifest, report, work).fill(manifest);
}

YamlNode fillKnownTemplates(const YamlNode& variables, Report& report, size_t& work) {
  return Filler(variables, nullptr, report, work).fill(variables);
}

}  // namespace waybill::manifest
