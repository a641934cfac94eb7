#include "clickhouse/select_stream.h"

#include <fmt/core.h>

#include <algorithm>

#include "clickhouse/native_reader.h"
#include "clickhouse/text_query.h"
#include "core/number_text.h"
#include "core/random_key.h"

namespace waybill::clickhouse {
namespace {

constexpr std::chrono::milliseconds kKillPatience{500};
constexpr std::chrono::seconds kReadAheadInterval{8};

/// Compares a column with a parameter that holds its ticks, which no text or range limit can distort.
std::string compareTicks(const SourceColumn& column, std::string_view comparison,
                         std::string_view parameter) {
  const DataType type = parseDataType(column.declaredType).value();
  const std::string name = quoteName(column.name);
  if (type.type.kind == Kind::Date) {
    return type.width == 2 ? fmt::format("{} {} toDate({{{}:UInt16}})", name, comparison, parameter)
                           : fmt::format("toInt32({}) {} {{{}:Int32}}", name, comparison, parameter);
  }
  return type.width == 4 ? fmt::format("{} {} toDateTime({{{}:UInt32}})", name, comparison, parameter)
                         : fmt::format("{} {} reinterpret({{{}:Int64}}, 'DateTime64({})')", name, comparison,
                                       parameter, type.type.scale);
}

/// The part from FROM on, which the read and the counts share.
Query selectedRows(const Relation& relation, const ReadRequest& request) {
  Query query{fmt::format("FROM {}{}", relation.sql, relation.final ? " FINAL" : "")};
  if (!request.windowColumn) return query;
  const SourceColumn& column = relation.columns[*request.windowColumn];
  query.sql += " WHERE " + compareTicks(column, ">=", "window_start");
  query.parameters["window_start"] = std::to_string(request.window.start);
  if (request.window.end) {
    query.sql += " AND " + compareTicks(column, "<", "window_end");
    query.parameters["window_end"] = std::to_string(*request.window.end);
  }
  return query;
}

class SelectStream : public BatchStream {
 public:
  SelectStream(HttpClient& client, const Relation& relation, const ReadRequest& request,
               const Cancellation& cancellation)
      : client_(client),
        relation_(relation),
        cancellation_(cancellation),
        rows_(selectedRows(relation, request)),
        maxBlockBytes_(request.maxBlockBytes) {
    for (const size_t index : request.columns) {
      const SourceColumn& column = relation.columns[index];
      const DataType& type = types_.emplace_back(parseDataType(column.declaredType).value());
      selectList_ += selectList_.empty() ? "" : ", ";
      selectList_ += type.readThrough.empty()
                         ? quoteName(column.name)
                         : fmt::format("{}({})", type.readThrough, quoteName(column.name));
    }
    if (relation.table) counted_ = count();
  }

  /// Closing the connection stops a query only when it next writes, so a silent one is killed by name.
  ~SelectStream() override {
    if (!running_) return;
    reader_.reset();
    try {
      const Cancellation patience(kKillPatience);
      client_.send({"KILL QUERY WHERE query_id = {id:String} ASYNC", {{"id", queryId_}}}, patience);
    } catch (const std::exception&) {
      // The load is failing already, and the server also ends a query whose client has gone.
    }
  }
  SelectStream(const SelectStream&) = delete;
  SelectStream& operator=(const SelectStream&) = delete;

  const Batch* next() override {
    if (!reader_) {
      running_ = true;
      const Query select{fmt::format("SELECT {} {}\nFORMAT Native", selectList_, rows_.sql), rows_.parameters,
                         queryId_};
      reader_.emplace(client_.send(select, cancellation_), maxBlockBytes_);
    }
    const Batch* batch = reader_->next();
    if (batch == nullptr) {
      running_ = false;
      checkEnd();
      return nullptr;
    }
    if (streamed_ == 0) checkFields();
    streamed_ += batch->rows;
    return batch;
  }

  /// The server ends a query after `http_send_timeout` (30 s) without progress, and no query can change that.
  void keepAlive() override {
    const auto now = std::chrono::steady_clock::now();
    if (!running_ || !reader_ || now - lastReadAhead_ < kReadAheadInterval) return;
    lastReadAhead_ = now;
    reader_->readAhead();
  }

  std::optional<uint64_t> countedRows() const override { return counted_; }

 private:
  uint64_t count() {
    return queryNumber(client_, {"SELECT toString(count()) " + rows_.sql, rows_.parameters}, cancellation_);
  }

  [[noreturn]] static void refuseChange(std::string_view what) {
    throw Error(ErrorKind::Failed, fmt::format("the source {} during the load; run it again", what));
  }

  void checkFields() const {
    const auto matches = [](const DataType& admitted, const NativeReader::Field& sent) {
      if (admitted.readThrough.empty()) return admitted.type == sent.type.type;
      return sent.type.layout == NativeLayout::String && (admitted.type.nullable || !sent.type.type.nullable);
    };
    const auto& fields = reader_->fields();
    if (!std::equal(types_.begin(), types_.end(), fields.begin(), fields.end(), matches)) {
      refuseChange("changed its columns");
    }
  }

  void checkEnd() {
    if (relation_.table) {
      const std::optional<TableInfo> now = findTable(client_, relation_.table->name, cancellation_);
      if (!now || now->uuid != relation_.table->uuid) refuseChange("table was dropped or replaced");
    }
    const auto same = [](const SourceColumn& one, const SourceColumn& other) {
      return one.name == other.name && one.declaredType == other.declaredType;
    };
    const std::vector<SourceColumn> columns = describeColumns(client_, relation_.sql, cancellation_);
    if (!std::equal(columns.begin(), columns.end(), relation_.columns.begin(), relation_.columns.end(),
                    same)) {
      refuseChange("changed its columns");
    }

    // The format has no end marker, so a proxy could end a cut reply as if it were whole. Writers may
    // move the count either way, but a read below the counts both before and after it is not believed.
    if (!counted_ || streamed_ >= *counted_) return;
    counted_ = std::min(*counted_, count());
    if (streamed_ < *counted_) {
      throw Error(
          ErrorKind::Failed,
          fmt::format("the source sent {} rows but counts {}, so its reply ended early; run the load again",
                      formatCount(streamed_), formatCount(*counted_)));
    }
  }

  HttpClient& client_;
  const Relation& relation_;
  const Cancellation& cancellation_;
  const Query rows_;
  const uint64_t maxBlockBytes_;
  const std::string queryId_ = "waybill-" + randomKey();
  std::string selectList_;
  std::vector<DataType> types_;
  std::optional<NativeReader> reader_;
  bool running_ = false;
  std::chrono::steady_clock::time_point lastReadAhead_ = std::chrono::steady_clock::now();
  std::optional<uint64_t> counted_;
  uint64_t streamed_ = 0;
};

}  // namespace

std::unique_ptr<BatchStream> startSelect(HttpClient& client, const Relation& relation,
                                         const ReadRequest& request, const Cancellation& cancellation) {
  return std::make_unique<SelectStream>(client, relation, request, cancellation);
}

}  // namespace waybill::clickhouse
