#include "refresh/sealing_source.h"

namespace waybill::refresh {
namespace {

using Seal = std::function<void(const Digest&)>;

class SealingStream : public BatchStream {
 public:
  SealingStream(std::unique_ptr<BatchStream> stream, std::vector<ColumnType> types, const Seal& seal)
      : stream_(std::move(stream)), digester_(std::move(types)), seal_(seal) {}

  const Batch* next() override {
    const Batch* batch = stream_->next();
    if (batch == nullptr) {
      seal_(digest_);
    } else {
      digest_ += digester_.digest(*batch, 0, batch->rows);
    }
    return batch;
  }
  void keepAlive() override { stream_->keepAlive(); }
  std::optional<uint64_t> countedRows() const override { return stream_->countedRows(); }

 private:
  std::unique_ptr<BatchStream> stream_;
  Digester digester_;
  const Seal& seal_;
  Digest digest_;
};

class SealingSource : public TableSource {
 public:
  SealingSource(std::unique_ptr<TableSource> source, Seal seal)
      : source_(std::move(source)), seal_(std::move(seal)) {}

  std::optional<SourceTable> admit(Problems& problems) override { return table_ = source_->admit(problems); }

  std::unique_ptr<BatchStream> read(const ReadRequest& request, const Cancellation& cancellation) override {
    std::vector<ColumnType> types;
    types.reserve(request.columns.size());
    for (const size_t column : request.columns)
      types.push_back(table_.value().columns.at(column).type.value());
    return std::make_unique<SealingStream>(source_->read(request, cancellation), std::move(types), seal_);
  }

 private:
  std::unique_ptr<TableSource> source_;
  const Seal seal_;
  std::optional<SourceTable> table_;
};

}  // namespace

std::unique_ptr<TableSource> sealingSource(std::unique_ptr<TableSource> source, Seal seal) {
  return std::make_unique<SealingSource>(std::move(source), std::move(seal));
}

}  // namespace waybill::refresh
