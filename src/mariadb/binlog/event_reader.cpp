#include "mariadb/binlog/event_reader.h"

#include <fmt/core.h>

namespace waybill::mariadb::binlog {
namespace {

constexpr size_t kChecksumSize = 4;
constexpr uint64_t kFormatVersion = 4;

}  // namespace

EventReader::EventReader(const OpenDump& open, const std::string& file, uint64_t offset)
    : dump_(open(file, offset > UINT32_MAX ? kFirstEventOffset : offset)) {
  if (next().type() != EventType::FormatDescription) refuseLog("a file without a description");
  // A request has 32 bits for the offset, which one huge transaction can exceed.
  const Place start = placeIn(file, offset);
  while (place_ < start) {
    if (next().type() == EventType::Heartbeat) refuseLog(fmt::format("no offset {} in {}", offset, file));
  }
}

Event EventReader::take() {
  Event event{dump_->next()};
  if (event.bytes.size() < Event::kHeaderSize || event.storedSize() != event.bytes.size()) [[unlikely]]
    refuseLog(fmt::format("an event of the wrong size in {} after offset {}", file_.name, place_.offset));
  const bool isDescription = event.type() == EventType::FormatDescription;
  if (!hasChecksums_ && !isDescription) return event;
  event.body().take(kChecksumSize);
  event.bytes.remove_suffix(kChecksumSize);
  if (isDescription) hasChecksums_ = event.bytes.back() != 0;
  if (hasChecksums_ && checksumOf(event.bytes) != loadUnaligned<uint32_t>(event.bytes.end())) [[unlikely]]
    refuseLog(fmt::format("an event with a wrong checksum in {} after offset {}", file_.name, place_.offset));
  return event;
}

void EventReader::beginFile(const Event& description) {
  if (description.body().number(2) != kFormatVersion) refuseLog("a file of an unknown format");
  file_ = {nextFile_, description.timestamp(), description.server()};
  place_ = placeIn(nextFile_, nextOffset_);
}

Event EventReader::next() {
  while (true) {
    const Event event = take();
    switch (event.type()) {
      case EventType::Rotate: {
        Bytes body = event.body();
        nextOffset_ = body.number(8);
        nextFile_ = body.rest();
        continue;
      }
      case EventType::StartEncryption: continue;  // The server decrypts what it sends.
      case EventType::FormatDescription: beginFile(event); return event;
      case EventType::Heartbeat: return event;
      default:
        // The server leaves out annotations, so sizes alone would not do.
        place_.offset += event.storedEnd() == 0 ? event.storedSize()
                                                : event.storedEnd() - static_cast<uint32_t>(place_.offset);
        return event;
    }
  }
}

}  // namespace waybill::mariadb::binlog
