// Stands between the measured tools and a server. Prints the loopback port that it listens on.

#include <malloc.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <fstream>
#include <iostream>
#include <string>
#include <thread>
#include <vector>

#include "delay_line.h"
#include "sink.h"

namespace relay {
namespace {

constexpr const char* kUsage = R"(Usage: relay HOST PORT MODE
  delay MILLISECONDS   add that much to each round trip, and to connecting
  record FOLDER        keep what each connection sends in a file
  discard              drop the rows of TDS bulk loads, and print the count of each
  mend                 only correct the one query of mssql-python's that Babelfish gets wrong
)";

struct Options {
  const addrinfo* server;
  std::string mode;
  std::string value;
};

int undelayed(int descriptor) {
  const int on = 1;
  setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return descriptor;
}

void serve(const Options& options, Ledger& ledger, int accepted, size_t number) {
  const Socket client(undelayed(accepted));
  const std::chrono::microseconds oneWay(options.mode == "delay" ? std::stoi(options.value) * 500 : 0);
  std::this_thread::sleep_for(2 * oneWay);  // TCP's handshake.
  const int descriptor = socket(options.server->ai_family, SOCK_STREAM, 0);
  const Socket server(undelayed(descriptor));
  if (connect(descriptor, options.server->ai_addr, options.server->ai_addrlen) != 0) return;
  if (options.mode == "discard") return Sink(client, server, &ledger).run();
  if (options.mode == "mend") return Sink(client, server, nullptr).run();

  std::ofstream record;
  if (options.mode == "record") record.open(options.value + "/" + std::to_string(number), std::ios::binary);
  const std::jthread replies([&] { DelayLine().run(server, client, oneWay, nullptr); });
  DelayLine().run(client, server, oneWay, record.is_open() ? &record : nullptr);
}

int run(const std::vector<std::string>& arguments) {
  const bool readsTds = arguments.size() == 3 && (arguments[2] == "discard" || arguments[2] == "mend");
  const bool passes = arguments.size() == 4 && (arguments[2] == "delay" || arguments[2] == "record");
  addrinfo wanted{};
  wanted.ai_family = AF_INET;
  addrinfo* server = nullptr;
  if (!(readsTds || passes) ||
      getaddrinfo(arguments[0].c_str(), arguments[1].c_str(), &wanted, &server) != 0) {
    std::cerr << kUsage;
    return 2;
  }
  const Options options{server, arguments[2], arguments.back()};

  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  if (bind(listener, generic, size) != 0 || listen(listener, SOMAXCONN) != 0) return 1;
  getsockname(listener, generic, &size);
  std::cout << ntohs(address.sin_port) << '\n' << std::flush;

  Ledger ledger;
  for (size_t number = 0;; ++number) {
    const int accepted = accept(listener, nullptr, nullptr);
    if (accepted >= 0) std::thread(serve, std::cref(options), std::ref(ledger), accepted, number).detach();
  }
}

}  // namespace
}  // namespace relay

int main(int argc, char** argv) {
  // Freed memory is kept, since faulting it in again would cost more than the copying.
  mallopt(M_MMAP_THRESHOLD, 16 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
  return relay::run({argv + 1, argv + argc});
}
