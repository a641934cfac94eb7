#pragma once

#include <sys/socket.h>
#include <unistd.h>

#include <cstddef>
#include <string_view>

namespace relay {

/// Owns a connected socket. One thread may read while another writes.
class Socket {
 public:
  explicit Socket(int descriptor) : descriptor_(descriptor) {}
  ~Socket() { close(descriptor_); }
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;

  /// Zero once the other side has closed or the connection has failed.
  size_t readSome(char* into, size_t room) const {
    const ssize_t count = recv(descriptor_, into, room, 0);
    return count > 0 ? static_cast<size_t>(count) : 0;
  }

  /// A failure is left for the reader to notice.
  void write(std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t count = send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
      if (count <= 0) return hangUp();
      bytes.remove_prefix(static_cast<size_t>(count));
    }
  }

  void endWriting() const { shutdown(descriptor_, SHUT_WR); }
  void hangUp() const { shutdown(descriptor_, SHUT_RDWR); }

 private:
  int descriptor_;
};

}  // namespace relay
