"""A loopback proxy that records the requests between waybill and a server, and injects faults.

A hook gets each Request on that connection's own thread. It may block, change the request's `message` or
`response`, and return a fault. For example, to lose the answer to every COMMIT:

    proxy.after = lambda request: Cut() if "COMMIT" in request.sql else None
"""

import contextlib
import select
import socket
import struct
import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from tests.e2e.support.address import Address
from tests.e2e.support.certificate import Certificate
from tests.e2e.support.mariadb_wire import MariaDbConversation
from tests.e2e.support.wire import Conversation, HttpMessage, Message, Peer, SymmetricConversation, TdsMessage

WAIT_SECONDS = 60


@dataclass(frozen=True)
class Cut:
    """Delivers the first `after_bytes` of the message, then closes both sides."""

    after_bytes: int = 0


@dataclass(frozen=True)
class Stall:
    """Delivers the first `after_bytes` of the message, then stays silent until the client hangs up."""

    after_bytes: int = 0


@dataclass
class Request:
    number: int  # From 1, across connections, in order of arrival.
    connection: int  # From 1.
    # "bulk" carries rows. Otherwise "http"; for TDS "prelogin", "login", "batch", "rpc" or "transaction";
    # for MariaDB "login", "query", "prepare", "execute", "fetch", "close", "dump", "quit" or "command".
    kind: str
    sql: str  # Empty if none runs, as for a "prepare", and for a "bulk" other than ClickHouse's.
    message: Message = field(repr=False)
    response: Message | None = field(default=None, repr=False)  # Kept only when there is an `after` hook.


def is_bulk(request: Request) -> bool:
    return request.kind == "bulk"


Hook = Callable[[Request], Cut | Stall | None]


class Pause:
    """A hook that holds the first matching request, and with it the server's session, until `release`."""

    def __init__(self, matches: Callable[[Request], bool]) -> None:
        self._matches = matches
        self._unused = threading.Semaphore(1)
        self._reached = threading.Event()
        self._released = threading.Event()
        self._fault: Cut | Stall | None = None

    def __call__(self, request: Request) -> Cut | Stall | None:
        if not (self._matches(request) and self._unused.acquire(blocking=False)):
            return None
        self._reached.set()
        self._released.wait()
        return self._fault

    @property
    def is_reached(self) -> bool:
        return self._reached.is_set()

    def wait_until_reached(self, timeout: float = WAIT_SECONDS) -> None:
        assert self._reached.wait(timeout), f"no request matched within {timeout} s"

    def release(self, fault: Cut | Stall | None = None) -> None:
        self._fault = fault
        self._released.set()


def new_conversation(server: Address) -> Conversation:
    if server.scheme in ("mariadb", "mysql"):
        return MariaDbConversation()
    return SymmetricConversation(HttpMessage if server.scheme == "clickhouse" else TdsMessage)


class FaultProxy:
    """Speaks to the server without TLS; given a certificate, HTTPS to the client.

    Without an `after` hook, responses stream through under backpressure. With one, each is read whole first,
    but for those that never end, which the hook does not get.
    """

    def __init__(self, server: Address, certificate: Certificate | None = None) -> None:
        self.before: Hook | None = None  # The request has arrived, and the server has not seen it.
        self.after: Hook | None = None  # The server has answered, and the client has not seen it.
        self.refusing = False  # While true, new connections are reset at once.
        self.requests: list[Request] = []
        self.connections = 0  # Refused ones included.

        self._server = server
        self._certificate = certificate
        self._lock = threading.Lock()
        self._sockets: set[socket.socket] = set()
        self._pauses: list[Pause] = []
        self._failures: list[BaseException] = []
        self._listener = socket.create_server(("127.0.0.1", 0))
        options = {"tls": "verify", "ca": str(certificate.file)} if certificate else {"tls": "off"}
        self.address = replace(
            server, host="127.0.0.1", port=self._listener.getsockname()[1], options=options
        )
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    @property
    def url(self) -> str:
        return self.address.url

    def statements(self) -> list[str]:
        return [request.sql for request in self.requests if request.sql]

    def pause_before(self, matches: Callable[[Request], bool]) -> Pause:
        """Makes a Pause the `before` hook."""
        self._pauses.append(Pause(matches))
        self.before = self._pauses[-1]
        return self._pauses[-1]

    def pause_after(self, matches: Callable[[Request], bool]) -> Pause:
        """Makes a Pause the `after` hook."""
        self._pauses.append(Pause(matches))
        self.after = self._pauses[-1]
        return self._pauses[-1]

    def cut_all(self) -> None:
        """Closes both sides of every open connection."""
        with self._lock:
            for open_socket in self._sockets:
                with contextlib.suppress(OSError):
                    socket.socket.shutdown(open_socket, socket.SHUT_RDWR)

    def reset(self) -> None:
        """Removes all faults and forgets the requests, so that numbering starts again. The port stays."""
        self.before = self.after = None
        self.refusing = False
        self.cut_all()
        for pause in self._pauses:
            pause.release(Cut())
        with self._lock:
            self.requests = []
            self.connections = 0

    def close(self) -> None:
        """Raises the first exception that a hook raised."""
        self._listener.shutdown(socket.SHUT_RDWR)
        self._acceptor.join()
        self._listener.close()
        self.reset()
        if self._failures:
            raise self._failures[0]

    def _accept(self) -> None:
        while True:
            try:
                client, _ = self._listener.accept()
            except OSError:
                return
            with self._lock:
                self.connections += 1
                number = self.connections
            if self.refusing:
                client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                client.close()
            else:
                threading.Thread(target=self._serve, args=(client, number), daemon=True).start()

    def _serve(self, accepted: socket.socket, connection: int) -> None:
        with contextlib.suppress(OSError), contextlib.ExitStack() as cleanup:
            if self._certificate:
                accepted = self._certificate.server_context.wrap_socket(accepted, server_side=True)
            client = self._track(accepted, cleanup)
            server = self._track(socket.create_connection((self._server.host, self._server.port)), cleanup)
            conversation = new_conversation(self._server)
            out_of_turn = server.socket.sendall if conversation.interrupts else client.buffer.extend
            server.before_blocking = lambda: self._await_readable(server, client, out_of_turn)
            try:
                while True:
                    self._exchange(conversation, client, server, connection)
            except OSError:
                raise
            except BaseException as failure:
                self._failures.append(failure)

    def _track(self, open_socket: socket.socket, cleanup: contextlib.ExitStack) -> Peer:
        def forget() -> None:
            with self._lock:
                self._sockets.discard(open_socket)
                open_socket.close()

        with self._lock:
            self._sockets.add(open_socket)
        cleanup.callback(forget)
        open_socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return Peer(open_socket)

    def _exchange(self, conversation: Conversation, client: Peer, server: Peer, connection: int) -> None:
        """One request and its response. Raises OSError when the connection is over."""
        if not client.buffer:
            self._await_readable(client, server, client.socket.sendall)
        message = conversation.read_request(client)
        if message.kind() == "attention":
            server.socket.sendall(message.raw)
            return
        kind, sql = message.kind(), message.sql()
        with self._lock:
            request = Request(len(self.requests) + 1, connection, kind, sql, message)
            self.requests.append(request)
        self._deliver(self.before, request, message, server, client)
        if not conversation.is_answered(message):
            return

        after = None if message.stays_open() else self.after
        held: list[bytes] = []
        take = held.append if after else client.socket.sendall
        try:
            for piece in conversation.read_response(server, message):
                take(piece)
        except OSError:
            # What a server sent before it hung up matters: ClickHouse reports late errors that way.
            client.socket.sendall(b"".join(held) + server.buffer)
            raise
        if after:
            request.response = conversation.response(b"".join(held))
            self._deliver(after, request, request.response, client, client)

    @staticmethod
    def _deliver(hook: Hook | None, request: Request, message: Message, to: Peer, client: Peer) -> None:
        fault = hook(request) if hook else None
        to.socket.sendall(message.raw[: fault.after_bytes] if fault else message.raw)
        while isinstance(fault, Stall):
            client.read_some()
        if fault:
            raise ConnectionError("cut by a hook")

    @staticmethod
    def _await_readable(awaited: Peer, meanwhile: Peer, take: Callable[[bytes], None]) -> None:
        """Meanwhile takes what the other side sends out of turn, such as a greeting or a cancel."""
        poll = select.poll()
        poll.register(awaited.socket, select.POLLIN)
        poll.register(meanwhile.socket, select.POLLIN)
        while awaited.socket.fileno() not in dict(poll.poll()):
            received = meanwhile.socket.recv(1 << 16)
            if not received:
                raise ConnectionError("the peer closed the connection")
            take(received)
