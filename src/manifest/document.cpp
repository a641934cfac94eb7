#include "manifest/document.h"

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <map>
#include <optional>
#include <set>
#include <sstream>
#include <system_error>

#include "core/error.h"
#include "manifest/text.h"

namespace waybill::manifest {
namespace {

constexpr size_t kMaxFileBytes = size_t{512} << 10;
constexpr size_t kMaxTreeBytes = size_t{32} << 20;
constexpr size_t kMaxDepth = 32;
/// On some input yaml-cpp reports empty documents for ever.
constexpr int kMaxEmptyDocuments = 8;
constexpr std::array<std::string_view, 6> kTypographicQuotes = {"“", "”", "„", "‘", "’", "‚"};

/// Replaces `<<` by the members of the maps that it names. The map's own keys win, then the earlier maps.
/// Returns whether it names only maps.
bool applyMerges(YamlNode& map) {
  const auto merges = std::stable_partition(map.children.begin(), map.children.end(),
                                            [](const YamlNode& child) { return child.key != "<<"; });
  std::vector<YamlNode> sources;
  for (auto merge = merges; merge != map.children.end(); ++merge) {
    if (merge->shape == YamlNode::Shape::List) {
      std::move(merge->children.begin(), merge->children.end(), std::back_inserter(sources));
    } else {
      sources.push_back(std::move(*merge));
    }
  }
  map.children.erase(merges, map.children.end());
  std::set<std::string> keys;
  for (const YamlNode& child : map.children) keys.insert(child.key);
  for (YamlNode& source : sources) {
    if (source.shape != YamlNode::Shape::Map) return false;
    // Keys that one source repeats are all kept, so that they are reported.
    const size_t before = map.children.size();
    for (YamlNode& child : source.children) {
      if (!keys.contains(child.key)) map.children.push_back(std::move(child));
    }
    for (size_t i = before; i < map.children.size(); ++i) keys.insert(map.children[i].key);
  }
  return true;
}

/// Builds the tree from the parser's events, because YAML::Node hides repeated keys and the cost of aliases.
class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(std::string path, std::string_view bytes) : path_(std::move(path)), bytes_(bytes) {
    if (bytes_.starts_with("\xEF\xBB\xBF")) bytes_.remove_prefix(3);
  }

  std::optional<YamlNode> takeRoot() { return std::move(root_); }
  int lastLine() const { return lastLine_; }

  [[noreturn]] void fail(int line, std::string_view message) const {
    throw Error(ErrorKind::Usage, fmt::format("{}:{}: {}", path_, line, message));
  }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    YamlNode node = begin(YamlNode::Shape::Null, mark, "?");
    node.spelledOut = toLower(bytes_.substr(std::min<size_t>(mark.pos, bytes_.size()), 4)) == "null";
    add(std::move(node), anchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    YamlNode node = begin(YamlNode::Shape::Text, mark, tag);
    if (!isText(value)) fail(node.line, "this is not UTF-8 text; save the file as UTF-8");
    if (isValueInUse()) refusePastedMarks(value, tag == "?");
    node.text = value;
    add(std::move(node), anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    lastLine_ = mark.line + 1;
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) fail(lastLine_, "an alias may not be inside the value that it names");
    add(copy(found->second, open_.size()), YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open_.push_back({begin(YamlNode::Shape::List, mark, tag), anchor});
  }

  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open_.push_back({begin(YamlNode::Shape::Map, mark, tag), anchor});
  }

  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct OpenNode {
    YamlNode node;
    YAML::anchor_t anchor;
    std::optional<YamlNode> pendingKey;
  };

  YamlNode begin(YamlNode::Shape shape, const YAML::Mark& mark, const std::string& tag) {
    lastLine_ = mark.line + 1;
    if (tag != "?" && tag != "!" && !tag.starts_with("tag:yaml.org,2002:")) {
      fail(lastLine_, "YAML tags are not supported; put a value that starts with ! in quotes");
    }
    charge(sizeof(YamlNode), open_.size());
    return {.shape = shape, .line = lastLine_};
  }

  bool isValueInUse() const {
    if (open_.empty()) return false;
    const OpenNode& parent = open_.back();
    return parent.node.shape == YamlNode::Shape::List ||
           (parent.pendingKey && parent.pendingKey->text != "description");
  }

  /// YAML takes these for part of the value, which would give a table or column a name that nobody meant.
  void refusePastedMarks(std::string_view value, bool isPlain) const {
    const auto opens = [&](std::string_view mark) { return isPlain && value.starts_with(mark); };
    if (std::ranges::any_of(kTypographicQuotes, opens))
      fail(lastLine_, "this value has typographic quotes; use plain ones, around them if they belong to it");
    if (opens("\u00A0") || (isPlain && value.ends_with("\u00A0")) ||
        value.find("{{\u00A0") != std::string_view::npos || value.find("\u00A0}}") != std::string_view::npos)
      fail(lastLine_, "this value has a no-break space; replace it with a plain one");
  }

  void charge(size_t bytes, size_t depth) {
    treeBytes_ += bytes;
    if (depth > kMaxDepth) fail(lastLine_, fmt::format("values are nested more than {} deep", kMaxDepth));
    if (treeBytes_ > kMaxTreeBytes) fail(lastLine_, "with its aliases expanded, the file exceeds 32 MiB");
  }

  void chargeTree(const YamlNode& node, size_t depth) {
    charge(sizeof(YamlNode) + node.key.size() + node.text.size(), depth);
    for (const YamlNode& child : node.children) chargeTree(child, depth + 1);
  }

  YamlNode copy(const YamlNode& node, size_t depth) {
    chargeTree(node, depth);
    return node;
  }

  void close() {
    OpenNode closed = std::move(open_.back());
    open_.pop_back();
    if (closed.node.shape == YamlNode::Shape::Map && !applyMerges(closed.node)) {
      fail(closed.node.line, "<< must name a map or a list of maps");
    }
    add(std::move(closed.node), closed.anchor);
  }

  void add(YamlNode node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = copy(node, 0);
    if (open_.empty()) {
      if (node.shape == YamlNode::Shape::Null) return;
      if (root_) fail(node.line, "a second YAML document starts here; the file may hold only one");
      root_ = std::move(node);
      return;
    }
    OpenNode& parent = open_.back();
    if (parent.node.shape == YamlNode::Shape::List) {
      parent.node.children.push_back(std::move(node));
    } else if (parent.pendingKey) {
      node.key = std::move(parent.pendingKey->text);
      node.line = parent.pendingKey->line;
      parent.pendingKey.reset();
      parent.node.children.push_back(std::move(node));
    } else if (node.shape == YamlNode::Shape::Text) {
      parent.pendingKey = std::move(node);
    } else {
      fail(node.line, "a key must be text; put a value that starts with {{, or a key named null, in quotes");
    }
  }

  std::string path_;
  std::string_view bytes_;
  std::vector<OpenNode> open_;
  std::map<YAML::anchor_t, YamlNode> anchors_;
  std::optional<YamlNode> root_;
  size_t treeBytes_ = 0;
  int lastLine_ = 1;
};

std::string readFile(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes(kMaxFileBytes + 1, '\0');
  if (file) file.read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  if (!file.is_open() || file.bad()) {
    const std::string reason = std::generic_category().message(errno);
    const bool isUrl = path.find("://") != std::string::npos;
    throw Error(ErrorKind::Usage,
                isUrl ? "a file is needed here, not a URL" : fmt::format("cannot read {}: {}", path, reason));
  }
  bytes.resize(static_cast<size_t>(file.gcount()));
  if (bytes.size() > kMaxFileBytes) throw Error(ErrorKind::Usage, path + ": the file may be at most 512 KiB");
  return bytes;
}

/// yaml-cpp lets a quote that is never closed swallow the rest of a file that ends in a line break.
void dropFinalLineBreaks(std::string& bytes) {
  const size_t lastMark = bytes.find_last_not_of(std::string_view(" \t\r\n\0", 5));
  // In UTF-16, the last character's second byte may look like a line break.
  const size_t lastByte = bytes.find('\0') == std::string::npos ? lastMark : lastMark | 1;
  bytes.resize(std::min(bytes.size(), bytes.find_first_of("\r\n", lastByte + 1)));
}

/// Advice for a file that could not be read, if it has a habit that an editor does not show.
std::string_view adviceOr(std::string_view fallback, std::string_view bytes) {
  const auto has = [&](std::string_view mark) { return bytes.find(mark) != std::string_view::npos; };
  if (has("\r") && !has("\n")) return "end lines with LF or CRLF, not CR alone";
  if (has("\n\t")) return "indent with spaces, not tabs";
  if (has(":\u00A0")) return "replace the no-break space after a colon with a plain one";
  if (has(": “") || has(": ‘")) return "replace typographic quotes with plain ones";
  if (bytes.starts_with("```")) return "remove the ``` lines";
  return fallback;
}

[[noreturn]] void reportSyntaxError(const YAML::Exception& error, std::string_view bytes,
                                    const TreeBuilder& builder) {
  if (error.msg == YAML::ErrorMsg::EOF_IN_SCALAR) {
    builder.fail(builder.lastLine(), "a quote that opens on this line or soon after is never closed");
  }
  // After a colon, yaml-cpp's messages quote the file.
  const std::string cause = error.msg.substr(0, error.msg.find(':'));
  const std::string_view advice =
      adviceOr("check the indentation, and put text with special characters in 'single quotes'", bytes);
  builder.fail(error.mark.line + 1, fmt::format("not valid YAML ({}); {}", cause, advice));
}

}  // namespace

const YamlNode* YamlNode::find(std::string_view name) const {
  const auto found = std::find_if(children.begin(), children.end(),
                                  [&](const YamlNode& child) { return child.key == name; });
  return found == children.end() ? nullptr : &*found;
}

YamlNode loadDocument(const std::string& path) {
  std::string bytes = readFile(path);
  dropFinalLineBreaks(bytes);
  std::istringstream stream(bytes);
  TreeBuilder builder(path, bytes);
  try {
    YAML::Parser parser(stream);
    for (int documents = 0; parser.HandleNextDocument(builder); ++documents) {
      if (documents > kMaxEmptyDocuments) builder.fail(builder.lastLine(), "not valid YAML (no key follows)");
    }
  } catch (const YAML::Exception& error) {
    reportSyntaxError(error, bytes, builder);
  }
  std::optional<YamlNode> root = builder.takeRoot();
  if (!root) builder.fail(1, fmt::format("the file is empty; {}", adviceOr("start from an example", bytes)));
  if (root->shape != YamlNode::Shape::Map)
    builder.fail(root->line,
                 fmt::format("the file must be a map; {}", adviceOr("write 'key: value' lines", bytes)));
  return std::move(*root);
}

}  // namespace waybill::manifest
