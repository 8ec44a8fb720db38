"""Runs the command where a server is beyond loopback: in a network namespace of its own, which reaches nothing else.

As a program, it is what runs in there: far.py SOCKET RECORD COMMAND...
"""

import contextlib
import socket
import subprocess
import sys
import threading

ADDRESS = "192.0.2.1"


def run_far(server, *words, env=None):
    """ADDRESS:3306 leads to the server's `socket`. Returns the finished command, and all that it sent there."""
    from harness import BUILD, ENVIRONMENT, PATIENCE, write
    record = write("")
    finished = subprocess.run(
        ["unshare", "--map-root-user", "--net", sys.executable, __file__, server.socket, record, BUILD / "bursar",
         *words], capture_output=True, text=True, env=ENVIRONMENT | (env or {}), timeout=PATIENCE)
    return finished, record.read_bytes()


def pass_on(source, target, record=None):
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            if record:
                record.write(data)
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)


def forward(listener, path, record):
    while True:
        client, server = listener.accept()[0], socket.socket(socket.AF_UNIX)
        server.connect(path)
        for way in [(client, server, record), (server, client)]:
            threading.Thread(target=pass_on, args=way, daemon=True).start()


def main(path, record, *command):
    subprocess.run(["ip", "-batch", "-"], input=f"link set lo up\naddress add {ADDRESS} dev lo\n".encode(), check=True)
    listener = socket.create_server((ADDRESS, 3306))
    threading.Thread(target=forward, args=(listener, path, open(record, "wb", buffering=0)), daemon=True).start()
    return subprocess.run(command).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
