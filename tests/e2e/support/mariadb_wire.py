"""Just enough of MariaDB's protocol to tell requests and responses apart, without TLS or compression."""

import struct
from collections.abc import Iterator

from tests.e2e.support.wire import Conversation, Message, Peer

HEADER_BYTES = 4  # Three of length, and a sequence number.
FULL_PACKET = 0xFFFFFF  # A packet of this length continues in the next.
KINDS = {0x01: "quit", 0x03: "query", 0x16: "prepare", 0x17: "execute", 0x18: "long data", 0x19: "close"}
KINDS |= {0x12: "dump", 0x1C: "fetch", 0xFA: "execute"}
OK, SEND_FILE, EOF, ERROR = b"\x00", b"\xfb", b"\xfe", b"\xff"
PROGRESS = b"\xff\xff\xff"
MORE_RESULTS, CURSOR_EXISTS = 0x08, 0x40
LAST_PREPARED = b"\xff\xff\xff\xff"


def read_packet(peer: Peer) -> bytes:
    """With its header, and with the packets that continue it."""
    raw = b""
    while True:
        length = int.from_bytes(peer.peek(3), "little")
        raw += peer.read(HEADER_BYTES + length)
        if length < FULL_PACKET:
            return raw


def status_of_ok(body: bytes) -> int:
    position = 1
    for _ in ("affected rows", "last insert id"):
        position += {0xFC: 3, 0xFD: 4, 0xFE: 9}.get(body[position], 1)
    return int.from_bytes(body[position : position + 2], "little")


class MariaDbMessage(Message):
    """A response has many packets, so its `payload` may only be replaced by one of the same length."""

    def __init__(self, raw: bytes, kind: str = "response", sql: str = "") -> None:
        super().__init__(raw)
        self._kind = kind
        self._sql = sql

    def kind(self) -> str:
        return self._kind

    def sql(self) -> str:
        return self._sql

    def stays_open(self) -> bool:
        return self._kind == "dump"

    def _packets(self) -> Iterator[tuple[bytes, bytes]]:
        start = 0
        while start < len(self.raw):
            body = start + HEADER_BYTES
            end = body + int.from_bytes(self.raw[start : start + 3], "little")
            yield self.raw[start:body], self.raw[body:end]
            start = end

    def _unframe(self) -> bytes:
        return b"".join(body for _, body in self._packets())

    def _frame(self, payload: bytes) -> bytes:
        """The server expects a file's packets, and the client its answer, to be numbered as they were."""
        lengths = [len(body) for _, body in self._packets()]
        assert self._kind != "response" or sum(lengths) == len(payload)
        lengths[-2 if self._kind == "bulk" else -1] += len(payload) - sum(lengths)
        raw = b""
        for (header, _), length in zip(self._packets(), lengths, strict=True):
            raw += length.to_bytes(3, "little") + header[3:] + payload[:length]
            payload = payload[length:]
        return raw


class MariaDbConversation(Conversation):
    """A prepared statement's text is the `sql` of each "execute". The file of a LOAD DATA is a "bulk"."""

    def __init__(self) -> None:
        self._next_kind: str | None = "login"
        self._prepared: dict[bytes, str] = {}

    def read_request(self, client: Peer) -> Message:
        raw = read_packet(client)
        if self._next_kind == "bulk":
            packets = [raw]
            while len(packets[-1]) > HEADER_BYTES:
                packets.append(read_packet(client))
            raw = b"".join(packets)
        kind = self._next_kind or KINDS.get(raw[HEADER_BYTES], "command")
        self._next_kind = None
        argument = raw[HEADER_BYTES + 1 :]
        sql = ""
        if kind == "query":
            sql = argument.decode(errors="replace")
        elif kind == "prepare":
            self._prepared[LAST_PREPARED] = argument.decode(errors="replace")
        elif kind in ("execute", "fetch"):
            sql = self._prepared.get(argument[:4], "")
        return MariaDbMessage(raw, kind, sql)

    def is_answered(self, request: Message) -> bool:
        return request.kind() not in ("quit", "close", "long data")

    def read_response(self, server: Peer, request: Message) -> Iterator[bytes]:
        ends_left = 1 if request.kind() == "fetch" else 0  # EOF packets: after columns, and after rows.
        while True:
            yield (packet := read_packet(server))
            body = packet[HEADER_BYTES : HEADER_BYTES + 32]
            status = 0
            if body.startswith(PROGRESS):
                continue
            if body.startswith(ERROR):
                return
            if request.kind() == "login":
                self._next_kind = None if body.startswith(OK) else "login"
            elif request.kind() == "dump" and body.startswith(OK):
                continue
            elif request.kind() == "dump":
                return
            elif ends_left:
                if not (body.startswith(EOF) and len(body) < 9):
                    continue
                ends_left -= 1
                status = int.from_bytes(body[3:5], "little")
                if ends_left and not status & CURSOR_EXISTS:
                    continue
            elif request.kind() == "prepare":
                self._prepared[body[1:5]] = self._prepared[LAST_PREPARED]
                if ends_left := sum(count > 0 for count in struct.unpack_from("<HH", body, 5)):
                    continue
            elif body.startswith(OK):
                status = status_of_ok(body)
            elif body.startswith(SEND_FILE):
                self._next_kind = "bulk"
            elif request.kind() != "command":
                ends_left = 2
                continue
            if not status & MORE_RESULTS:
                return

    def response(self, raw: bytes) -> Message:
        return MariaDbMessage(raw)
