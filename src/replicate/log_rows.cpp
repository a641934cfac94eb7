#include "replicate/log_rows.h"

#include <chrono>
#include <numeric>

namespace waybill::replicate {
namespace {

/// Small enough to stay in the processor's cache until it is encoded.
constexpr size_t kFullBytes = size_t{256} << 10;

std::vector<size_t> allOf(const LoggedColumns& columns) {
  std::vector<size_t> all(columns.names.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

std::string jsonOf(std::string_view text) {
  std::string json;
  appendJsonString(json, text);
  return json;
}

}  // namespace

std::string_view nameOf(EventKind kind) {
  constexpr std::array<std::string_view, 4> kNames{"insert", "update", "delete", "truncate"};
  return kNames.at(static_cast<size_t>(kind));
}

LogRows::LogRows(const LogIdentity& identity, const LoggedColumns& columns)
    : payload_(columns.names, columns.types, allOf(columns), {identity.backend != Backend::Binlog}),
      key_(columns.names, columns.types, columns.key, {identity.backend != Backend::Binlog}),
      constants_{identity.streamId(), identity.routeId(), identity.pipeline, identity.source.schema,
                 identity.source.name},
      afterData_(R"(,"metadata":{"backend":)" + jsonOf(identity.backendId()) + R"(},"operation":")"),
      afterSequence_(R"(,"source_schema":)" + jsonOf(identity.source.schema) + R"(,"source_table":)" +
                     jsonOf(identity.source.name) + R"(,"transaction_id":null,"unique_key":)") {
  for (std::string& constant : constants_) constant.append(kStringPadding, '\0');
}

bool LogRows::isFull() const {
  return !isEmpty() && text_.size() >= kFullBytes;
}

void LogRows::add(const LogEvent& event) {
  if (isEmpty()) {
    text_.clear();
    deleted_.clear();
  }
  std::array<Span, kVaryingColumns> spans;
  const auto put = [&](LogColumn column, std::string_view value) {
    spans[column - kOperation] = {text_.size(), value.size()};
    text_ += value;
  };
  const auto putRow = [&](LogColumn column, const RowJson& json, std::optional<size_t> row) {
    if (!row || event.rows == nullptr) return put(column, "{}");
    const size_t start = text_.size();
    json.append(text_, *event.rows, *row);
    spans[column - kOperation] = {start, text_.size() - start};
  };
  const auto putHash = [&](LogColumn column, Span of) {
    hash_.add(std::string_view(text_).substr(of.start, of.size));
    const Sha256::Hex hex = hash_.finish();
    put(column, {hex.data(), hex.size()});
  };

  const size_t start = text_.size();
  text_ += R"({"before":)";
  putRow(kBeforeJson, payload_, event.beforeRow);
  text_ += R"(,"data":)";
  putRow(kPayloadJson, payload_, event.row);
  text_ += afterData_;
  put(kOperation, nameOf(event.kind));
  text_ += R"(","position":")";
  put(kPosition, event.place.position);
  if (event.place.sequence.empty()) {
    text_ += R"(","sequence":null)";
  } else {
    text_ += R"(","sequence":")";
    put(kSequence, event.place.sequence);
    text_ += '"';
  }
  text_ += afterSequence_;
  putRow(kKeyJson, key_, event.row);
  text_ += '}';
  putHash(kEventHash, {start, text_.size() - start});
  putHash(kKeyHash, spans[kKeyJson - kOperation]);
  spans_.push_back(spans);
  deleted_.push_back(event.kind == EventKind::Delete || event.kind == EventKind::Truncate ? 1 : 0);
}

const Batch& LogRows::take() {
  const size_t rows = spans_.size();
  text_.append(kStringPadding, '\0');
  for (size_t column = 0; column < kOperation; ++column)
    strings_[column].assign(rows, {constants_[column].data(), constants_[column].size() - kStringPadding});
  for (size_t column = kOperation; column < kDeleted; ++column) {
    strings_[column].resize(rows);
    for (size_t row = 0; row < rows; ++row) {
      const Span span = spans_[row][column - kOperation];
      strings_[column][row] = {text_.data() + span.start, span.size};
    }
  }
  // dpone's readers take the event that was ingested last for the newest, so this must not go back.
  const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  lastIngestedAt_ = std::max<int64_t>(lastIngestedAt_, now.time_since_epoch().count());
  ingestedAt_.assign(rows, lastIngestedAt_);
  spans_.clear();

  batch_.rows = rows;
  batch_.columns.clear();
  for (const auto& values : strings_)
    batch_.columns.push_back({reinterpret_cast<const char*>(values.data())});
  for (const auto* values : {&deleted_, &ingestedAt_})
    batch_.columns.push_back({reinterpret_cast<const char*>(values->data())});
  return batch_;
}

}  // namespace waybill::replicate
