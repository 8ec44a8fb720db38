"""A proxy on loopback for MySQL's protocol, which counts packets and breaks chosen ones."""

import contextlib
import socket
import threading

from harness import PATIENCE

COMMIT = b"\x03COMMIT"
ROWS_BY_PLACE = b"sequence BIGINT PATH '$[1]'"


class Trap:
    """One fault. `action` says what becomes of the packet:

    cut_before  both sides are cut off, and the server never gets it
    cut_after   the server runs it, and its answer is lost with the connection
    hold        it waits for `release`, and then all goes on
    late        the client is cut off; the server waits, and gets it at `release`
    vanish      the client is cut off; the server waits, and loses the connection at `release`
    shorten     the server gets only what stands before `text`
    a number    the server never gets it, and the client gets the error with that code
    """

    def __init__(self, action, text=COMMIT):
        self.action, self.text = action, text
        self.fired, self.released = threading.Event(), threading.Event()
        self.release = self.released.set
        self.is_dropped = False

    def drop(self):
        """Ends a `hold`, and the server never gets the packet."""
        self.is_dropped = True
        self.release()

    def wait(self):
        assert self.fired.wait(PATIENCE), f"{self.action} never fired at {self.text}"


def cut(link):
    with contextlib.suppress(OSError):
        link.shutdown(socket.SHUT_RDWR)


class Proxy:
    def __init__(self, server_port, server_address="127.0.0.1"):
        self.server_port, self.server_address = server_port, server_address
        self.listener = socket.create_server(("127.0.0.1", 0), backlog=256)
        self.port = self.listener.getsockname()[1]
        self.lock = threading.Lock()
        self.traps, self.armed, self.clients = [], [], []
        self.packets = 0
        threading.Thread(target=self._accept, daemon=True).start()

    def refuse_all(self):
        for link in [self.listener, *self.clients]:
            cut(link)

    def close(self):
        cut(self.listener)
        self.listener.close()
        for trap in self.traps:
            trap.release()

    def trap(self, action, text=COMMIT):
        """Fires once, at the next packet that holds `text`."""
        trap = Trap(action, text)
        with self.lock:
            self.traps.append(trap)
            self.armed.append(trap)
        return trap

    def disarm(self, trap):
        with self.lock:
            self.armed = [each for each in self.armed if each is not trap]

    def trap_for(self, packet):
        with self.lock:
            self.packets += 1
            trap = next((each for each in self.armed if each.text in packet), None)
            if trap:
                self.armed.remove(trap)
            return trap

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=(self.listener.accept()[0],), daemon=True).start()

    def _serve(self, client):
        with client, socket.socket() as server, client.makefile("rb") as requests, contextlib.suppress(OSError):
            self.clients.append(client)
            server.connect((self.server_address, self.server_port))
            for link in (client, server):
                link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            muted = threading.Event()
            answers = threading.Thread(target=self._pass_answers, args=(server, client, muted), daemon=True)
            answers.start()
            try:
                self._pass_requests(requests, client, server, muted)
            finally:
                # Half a close, so that the server still runs what it was sent.
                with contextlib.suppress(OSError):
                    server.shutdown(socket.SHUT_WR)
                answers.join()

    def _pass_requests(self, requests, client, server, muted):
        while len(header := requests.read(4)) == 4:
            packet = header + requests.read(int.from_bytes(header[:3], "little"))
            trap = self.trap_for(packet)
            action = trap.action if trap else None
            if isinstance(action, int):
                error = b"\xff" + action.to_bytes(2, "little") + b"#HY000injected"
                client.sendall(len(error).to_bytes(3, "little") + b"\x01" + error)
                trap.fired.set()
                continue
            if action in ("late", "vanish", "cut_before"):
                cut(client)
            if action == "shorten":
                start = packet[4:packet.index(trap.text)]
                packet = len(start).to_bytes(3, "little") + packet[3:4] + start
            if action == "cut_after":
                muted.set()
            if trap:
                trap.fired.set()
            if action in ("hold", "late", "vanish"):
                trap.released.wait()
                if trap.is_dropped:
                    return
            if action not in ("cut_before", "vanish"):
                server.sendall(packet)
            if action not in (None, "hold", "shorten"):
                return

    @staticmethod
    def _pass_answers(server, client, muted):
        with contextlib.suppress(OSError):
            while (data := server.recv(65536)) and not muted.is_set():
                client.sendall(data)
        cut(client)
