#pragma once

#include <algorithm>
#include <atomic>
#include <cstring>
#include <string>
#include <thread>
#include <utility>

#include "bulk_rows.h"
#include "ledger.h"
#include "socket.h"

namespace relay {

constexpr size_t kHeaderBytes = 8;

/// Cuts a connection into TDS packets, and the TLS records of an encrypted login.
class Packets {
 public:
  static constexpr char kTlsRecord = 0x17;

  explicit Packets(const Socket& socket) : socket_(socket) {}

  /// With its header, and valid until the next call. Empty at the end.
  std::string_view next() {
    if (!fill(kHeaderBytes)) return {};
    const size_t length =
        buffer_[begin_] == kTlsRecord ? 5 + bigEndian(3) : std::max(bigEndian(2), kHeaderBytes);
    if (!fill(length)) return {};
    begin_ += length;
    return {buffer_.data() + begin_ - length, length};
  }

 private:
  size_t bigEndian(size_t offset) const {
    return static_cast<uint8_t>(buffer_[begin_ + offset]) * 256U +
           static_cast<uint8_t>(buffer_[begin_ + offset + 1]);
  }

  bool fill(size_t bytes) {
    if (end_ - begin_ >= bytes) return true;
    std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
    end_ -= std::exchange(begin_, 0);
    while (end_ < bytes) {
      const size_t count = socket_.readSome(buffer_.data() + end_, buffer_.size() - end_);
      if (count == 0) return false;
      end_ += count;
    }
    return true;
  }

  const Socket& socket_;
  std::string buffer_ = std::string(256 << 10, '\0');
  size_t begin_ = 0;
  size_t end_ = 0;
};

/// One connection to a SQL Server, less its bulk loads, which are counted and answered here.
/// A later COUNT of such a table, or INSERT from it, reports those rows too. Without a ledger, they pass.
class Sink {
 public:
  Sink(const Socket& client, const Socket& server, Ledger* ledger)
      : client_(client), server_(server), ledger_(ledger) {}

  void run() {
    const std::jthread replies([this] { passReplies(); });
    try {
      passRequests();
    } catch (const std::exception& error) {
      std::cerr << "relay: " << error.what() << '\n';
    }
    server_.hangUp();
  }

 private:
  static constexpr char kBatch = 1;
  static constexpr char kCall = 3;
  static constexpr char kReply = 4;
  static constexpr char kBulk = 7;
  static constexpr size_t kDoneBytes = 13;
  static constexpr char kHasCount = 0x10;

  static bool endsMessage(std::string_view packet) { return (packet[1] & 1) != 0; }

  static std::string onePacket(char type, std::string_view payload) {
    const size_t length = kHeaderBytes + payload.size();
    return std::string{type, 1, static_cast<char>(length >> 8), static_cast<char>(length), 0, 0, 1, 0}.append(
        payload);
  }

  static std::string utf16(std::string_view ascii) {
    std::string units;
    for (const char letter : ascii) units += {letter, 0};
    return units;
  }

  /// Puts `rows + ` before the batch's first COUNT.
  static bool addToCount(std::string& batch, uint64_t rows) {
    for (const char* call : {"COUNT_BIG(", "COUNT(", "count_big(", "count("}) {
      const size_t at = batch.find(utf16(call));
      if (at == std::string::npos) continue;
      batch.insert(at, utf16(std::to_string(rows) + " + "));
      return true;
    }
    return false;
  }

  /// Changes the first DONE, DONEPROC or DONEINPROC that counts no rows.
  static void addToDone(std::string& packet, uint64_t rows) {
    for (size_t at = kHeaderBytes; at + kDoneBytes <= packet.size(); ++at) {
      if (static_cast<uint8_t>(packet[at]) < 0xFD || (packet[at + 1] & ~1) != kHasCount) continue;
      if (packet.compare(at + 5, sizeof rows, std::string(sizeof rows, '\0')) != 0) continue;
      std::memcpy(&packet[at + 5], &rows, sizeof rows);
      return;
    }
  }

  void answer(char status, uint64_t rows) const {
    std::string done{'\xFD', status, 0, '\xF0', 0};
    client_.write(onePacket(kReply, done.append(reinterpret_cast<const char*>(&rows), sizeof rows)));
  }

  void passRequests() {
    Packets packets(client_);
    BulkRows bulk;
    std::string whole;
    std::string payload;
    for (std::string_view packet; !(packet = packets.next()).empty();) {
      if (packet[0] == kBulk && ledger_) {
        bulk.add(packet.substr(kHeaderBytes));
        if (!endsMessage(packet)) continue;
        const uint64_t rows = std::exchange(bulk, {}).finish();
        ledger_->discard(bulkTarget_, rows);
        answer(kHasCount, rows);
      } else if (packet[0] == kBatch || packet[0] == kCall) {
        whole += packet;
        payload += packet.substr(kHeaderBytes);
        if (endsMessage(packet)) passStatement(std::exchange(whole, {}), std::exchange(payload, {}));
      } else {
        server_.write(packet);
      }
    }
  }

  /// mssql-python gathers a table's column names in a variable, of which Babelfish keeps only the last.
  /// If the variable is not passed back, the same batch asks for all columns.
  static void mendColumnQuery(std::string& packets) {
    static const std::string kOutput = utf16("@Column_Names OUTPUT");
    const size_t at = packets.find(kOutput);
    if (at != std::string::npos) packets.replace(at, kOutput.size(), utf16("@Column_Names       "));
  }

  void passStatement(std::string packets, std::string payload) {
    mendColumnQuery(packets);
    if (!ledger_) return server_.write(packets);
    const std::string words = wordsOf(payload);
    bulkTarget_ = Ledger::bulkTarget(words);
    if (!bulkTarget_.empty()) return answer(0, 0);
    const Ledger::Claim claim = ledger_->follow(words);
    inserted_ = claim.inserted;
    const bool counts = claim.counted > 0 && packets[0] == kBatch && addToCount(payload, claim.counted);
    server_.write(counts ? onePacket(kBatch, payload) : packets);
  }

  void passReplies() {
    Packets packets(server_);
    for (std::string_view packet; !(packet = packets.next()).empty();) {
      std::string reply(packet);
      if (const uint64_t rows = inserted_.exchange(0)) addToDone(reply, rows);
      client_.write(reply);
    }
    client_.hangUp();
  }

  const Socket& client_;
  const Socket& server_;
  Ledger* ledger_;
  std::string bulkTarget_;
  std::atomic<uint64_t> inserted_ = 0;
};

}  // namespace relay
