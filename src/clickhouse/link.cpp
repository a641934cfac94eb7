#include "clickhouse/link.h"

#include "clickhouse/text_query.h"

namespace waybill::clickhouse {

void ClientPool::Return::operator()(HttpClient* client) const {
  std::unique_ptr<HttpClient> owned(client);
  owned->forgetSettings();
  pool->idle_.put(std::move(owned));
}

ClientPool::Loan ClientPool::borrow() {
  std::unique_ptr<HttpClient> client = idle_.take();
  if (!client) client = std::make_unique<HttpClient>(endpoint_);
  return {client.release(), Return{this}};
}

const Profile& ClientPool::profile(const Cancellation& cancellation) {
  const std::lock_guard lock(mutex_);
  if (!profile_) profile_ = readProfile(*borrow(), cancellation);
  return *profile_;
}

HttpClient& Link::client() {
  if (!client_) {
    Problems reportedByAdmission;
    const Settings settings = settingsForWriting(profile(), pool_.endpoint(), reportedByAdmission);
    client_ = pool_.borrow();
    client_->addSettings(settings);
  }
  return *client_;
}

Query Link::permitted(Query query) {
  std::erase_if(query.settings, [&](const auto& setting) { return !profile().mayChange(setting.first); });
  return query;
}

std::vector<TextRow> Link::query(Query query) {
  query = permitted(std::move(query));
  query.settings["default_format"] = "TabSeparatedWithNames";
  query.settings["wait_end_of_query"] = "1";
  // The server keeps what exceeds this in a file, and on a full disk leaves it out without an error.
  query.settings["buffer_size"] = std::to_string(uint64_t{128} << 20);
  return readTabSeparated(*client().send(query, *cancellation_));
}

TextRow Link::queryRow(Query query) {
  std::vector<TextRow> rows = this->query(std::move(query));
  if (rows.size() != 1) refuseReply(client());
  return std::move(rows[0]);
}

std::unique_ptr<ByteStream> Link::stream(Query query) {
  return client().send(permitted(std::move(query)), *cancellation_);
}

uint64_t Link::execute(Query statement, std::span<const std::string_view> data) {
  return client().execute(permitted(std::move(statement)), data, *cancellation_);
}

}  // namespace waybill::clickhouse
