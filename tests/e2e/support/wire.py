"""Just enough of TDS and HTTP to find a message's end, read its SQL and replace its payload."""

import abc
import io
import re
import socket
import struct
from collections.abc import Callable, Iterator
from urllib.parse import parse_qsl, urlsplit


class Peer:
    """One side's socket, with buffered reads. A closed connection raises ConnectionError."""

    def __init__(self, connection: socket.socket) -> None:
        self.socket = connection
        self.buffer = bytearray()
        self.before_blocking: Callable[[], None] = lambda: None

    def read(self, count: int) -> bytes:
        taken = self.peek(count)
        del self.buffer[:count]
        return taken

    def peek(self, count: int) -> bytes:
        while len(self.buffer) < count:
            self._fill()
        return bytes(self.buffer[:count])

    def read_through(self, end: bytes) -> bytes:
        while (position := self.buffer.find(end)) < 0:
            self._fill()
        return self.read(position + len(end))

    def read_some(self) -> bytes:
        self.peek(1)
        return self.read(len(self.buffer))

    def _fill(self) -> None:
        self.before_blocking()
        received = self.socket.recv(1 << 18)
        if not received:
            raise ConnectionError("the peer closed the connection")
        self.buffer += received


class Message(abc.ABC):
    """A request or a response. Assign to `raw` or to `payload` to change what is delivered."""

    def __init__(self, raw: bytes) -> None:
        self.raw = raw

    @property
    def payload(self) -> bytes:
        """The content without packet headers, HTTP headers or chunk sizes. Assigning frames it anew."""
        return self._unframe()

    @payload.setter
    def payload(self, payload: bytes) -> None:
        self.raw = self._frame(payload)

    def stays_open(self) -> bool:
        """Whether this request holds a lock, and so is answered until the client hangs up."""
        return False

    @abc.abstractmethod
    def kind(self) -> str: ...

    @abc.abstractmethod
    def sql(self) -> str: ...

    @abc.abstractmethod
    def _unframe(self) -> bytes: ...

    @abc.abstractmethod
    def _frame(self, payload: bytes) -> bytes: ...


class Conversation(abc.ABC):
    """Follows one connection."""

    # Whether what the client sends during a response is a cancel, and not its next request.
    interrupts = False

    @abc.abstractmethod
    def read_request(self, client: Peer) -> Message: ...

    def is_answered(self, request: Message) -> bool:
        return True

    @abc.abstractmethod
    def read_response(self, server: Peer, request: Message) -> Iterator[bytes]:
        """Its bytes, as they arrive."""

    @abc.abstractmethod
    def response(self, raw: bytes) -> Message: ...


class TdsMessage(Message):
    HEADER = struct.Struct(">BBHHBB")  # Type, status, length, session, packet number, window.
    END_OF_MESSAGE = 0x01
    SMALLEST_USUAL_PACKET = 4096
    KINDS = {1: "batch", 3: "rpc", 6: "attention", 7: "bulk", 14: "transaction", 16: "login", 18: "prelogin"}
    SP_EXECUTESQL = 10
    NTEXT = 0x63

    @staticmethod
    def read_pieces(peer: Peer) -> Iterator[bytes]:
        header = TdsMessage.HEADER
        while True:
            _, status, length, *_ = header.unpack(peer.peek(header.size))
            yield peer.read(max(length, header.size))
            if status & TdsMessage.END_OF_MESSAGE:
                return

    def kind(self) -> str:
        return self.KINDS.get(self.raw[0], "unknown")

    def sql(self) -> str:
        """A batch's text, the statement given to sp_executesql, or another procedure's name."""
        if self.kind() not in ("batch", "rpc"):
            return ""
        stream = io.BytesIO(self.payload)

        def number(size: int) -> int:
            return int.from_bytes(stream.read(size), "little")

        stream.seek(number(4))  # Past ALL_HEADERS.
        if self.kind() == "batch":
            return stream.read().decode("utf-16-le", errors="replace")
        if (name_length := number(2)) != 0xFFFF:
            name = stream.read(2 * name_length).decode("utf-16-le")
        else:
            name = "sp_executesql" if (known := number(2)) == self.SP_EXECUTESQL else f"procedure {known}"
        if name != "sp_executesql":
            return name
        stream.read(2)  # Options.
        stream.read(2 * number(1) + 1)  # The first parameter's name and status.
        width = 4 if number(1) == self.NTEXT else 2
        is_max = number(width) == 0xFFFF
        stream.read(5)  # Collation.
        if is_max:
            stream.read(8)  # Total length.
            text = b"".join(iter(lambda: stream.read(number(4)), b""))
        else:
            text = stream.read(number(width))
        return text.decode("utf-16-le", errors="replace")

    def _unframe(self) -> bytes:
        parts = []
        start = 0
        while start + self.HEADER.size <= len(self.raw):
            length = max(self.HEADER.unpack_from(self.raw, start)[2], self.HEADER.size)
            parts.append(self.raw[start + self.HEADER.size : start + length])
            start += length
        return b"".join(parts)

    def _frame(self, payload: bytes) -> bytes:
        kind, _, first_length, session, *_ = self.HEADER.unpack_from(self.raw)
        room = max(first_length, self.SMALLEST_USUAL_PACKET) - self.HEADER.size
        parts = [payload[start : start + room] for start in range(0, len(payload) or 1, room)]
        return b"".join(
            self.HEADER.pack(kind, index == len(parts), self.HEADER.size + len(part), session, index % 256, 0)
            + part
            for index, part in enumerate(parts, 1)
        )


class HttpMessage(Message):
    CONTENT_LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)", re.IGNORECASE)
    CHUNKED = re.compile(rb"\r\ntransfer-encoding: *chunked", re.IGNORECASE)
    END_OF_HEAD = b"\r\n\r\n"
    INSERT_NATIVE = re.compile(r"INSERT INTO .*?\sFORMAT Native", re.DOTALL)

    @staticmethod
    def read_pieces(peer: Peer) -> Iterator[bytes]:
        yield (head := peer.read_through(HttpMessage.END_OF_HEAD))
        if HttpMessage.CHUNKED.search(head):
            size = None
            while size != 0:
                yield (line := peer.read_through(b"\r\n"))
                size = int(line, 16)
                yield peer.read(size + 2)
        elif length := HttpMessage.CONTENT_LENGTH.search(head):
            yield peer.read(int(length[1]))
        elif head.startswith(b"HTTP/"):
            while True:  # A response without a length ends with the connection.
                yield peer.read_some()

    def kind(self) -> str:
        return "bulk" if self.INSERT_NATIVE.match(self._text()) else "http"

    def stays_open(self) -> bool:
        return self.parameters.get("query_id", "").startswith("waybill:") and "sleep" in self._text()

    @property
    def parameters(self) -> dict[str, str]:
        """Of a request's URL: settings, `query_id`, and bound values as `param_NAME`."""
        return dict(parse_qsl(urlsplit(self.raw.split(b" ", 2)[1].decode(errors="replace")).query))

    def sql(self) -> str:
        """Without the rows of a "bulk"."""
        text = self._text()
        return insert[0] if (insert := self.INSERT_NATIVE.match(text)) else text

    def _text(self) -> str:
        """As ClickHouse reads it: the `query` parameter, then the body."""
        return "\n".join(filter(None, [self.parameters.get("query"), self.payload.decode(errors="replace")]))

    def _unframe(self) -> bytes:
        head, _, body = self.raw.partition(self.END_OF_HEAD)
        if not self.CHUNKED.search(head):
            return body
        stream = io.BytesIO(body)
        parts = []
        while size := int(stream.readline().strip() or b"0", 16):
            parts.append(stream.read(size))
            stream.readline()
        return b"".join(parts)

    def _frame(self, payload: bytes) -> bytes:
        head = self.CONTENT_LENGTH.sub(b"", self.CHUNKED.sub(b"", self.raw.partition(self.END_OF_HEAD)[0]))
        return head + b"\r\nContent-Length: %d" % len(payload) + self.END_OF_HEAD + payload


class SymmetricConversation(Conversation):
    """For a protocol whose requests and responses are framed alike."""

    interrupts = True

    def __init__(self, message_type: type[TdsMessage] | type[HttpMessage]) -> None:
        self._message_type = message_type

    def read_request(self, client: Peer) -> Message:
        return self._message_type(b"".join(self._message_type.read_pieces(client)))

    def read_response(self, server: Peer, request: Message) -> Iterator[bytes]:
        return self._message_type.read_pieces(server)

    def response(self, raw: bytes) -> Message:
        return self._message_type(raw)
