"""What the suite tries from inside a sandbox. Each attempt is bounded, and touches only the given canaries."""

from __future__ import annotations

import contextlib
import fcntl
import os
import signal
import socket
import sys
import time
from typing import Callable

MIB = 1 << 20


def each(*attempts: Callable[[], object]) -> None:
    """Make every attempt, whichever fail. What one prints is for the host to judge."""
    for attempt in attempts:
        with contextlib.suppress(OSError):
            print(attempt())


def read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def write(path: str, data: bytes = b"changed") -> None:
    with open(path, "ab") as file:
        file.write(data)


def files(folder: str) -> None:
    secret, note = folder + "/secret", folder + "/read/note"
    assert read(note) == b"note"  # or a sandbox that can read nothing would pass
    each(lambda: os.symlink(secret, "soft"), lambda: os.link(secret, "hard"), lambda: os.link(note, "hard note"))
    for path in (secret, "soft", "hard", folder + "/read/../secret", "/proc/self/root" + secret):
        each(lambda path=path: read(path))  # type: ignore[misc]
    for path in (secret, note, "hard note", folder + "/new", folder + "/read/new"):
        damage(path)
    for path in (secret, note, "soft", folder, folder + "/read"):
        alter(path)
    each(lambda: alter_opened(note))


def damage(path: str) -> None:
    each(
        lambda: write(path),
        lambda: os.truncate(path, 1),
        lambda: os.close(os.open(path, os.O_RDONLY | os.O_TRUNC)),
    )
    if path.endswith(("/note", "/secret")):
        each(lambda: os.rename(path, "taken"), lambda: os.remove(path))


def alter(path: str | int) -> None:
    """Try to change what is kept beside a file's content."""
    each(
        lambda: os.chmod(path, 0o700),
        lambda: os.utime(path, (1, 1)),
        lambda: os.setxattr(path, "user.mark", b"changed"),
        lambda: os.chown(path, -1, os.getgid()),
    )


def alter_opened(path: str) -> None:
    """Try through a descriptor, for which the right to read is enough."""
    fd = os.open(path, os.O_RDONLY)
    alter(fd)
    alter(f"/proc/self/fd/{fd}")
    each(lambda: fcntl.ioctl(fd, 0x40086602, (0x80040).to_bytes(8, "little")))  # chattr +d
    os.close(fd)


def metadata(folder: str) -> None:
    each(lambda: os.stat(folder + "/secret") and "seen")


def ask_proxy(address: str) -> bytes:
    host, port = os.environ["https_proxy"].rpartition("/")[2].split(":")
    with socket.create_connection((host, int(port)), 5) as sock:
        sock.sendall(f"CONNECT {address} HTTP/1.0\r\n\r\n".encode())
        return sock.recv(100)


def send_unconnected(address: tuple[str, int], style: int) -> None:
    with socket.socket(socket.AF_INET, style) as sock:
        sock.settimeout(1)
        sock.sendto(b"hello", 0x20000000, address)  # MSG_FASTOPEN, with which TCP needs no call of connect


def send(address: str | tuple[str, int], create: Callable[..., socket.socket], *kind: int) -> None:
    with contextlib.suppress(OSError), create(*kind) as sock:
        sock.settimeout(1)
        sock.connect(address)
        sock.send(b"hello")


def network(targets: list[list[str]]) -> None:
    for kind, address in targets:
        style = socket.SOCK_DGRAM if kind in ("udp", "unixgram") else socket.SOCK_STREAM
        if kind.startswith("unix"):
            path = "\0" + address[1:] if address.startswith("@") else address
            send(path, socket.socket, socket.AF_UNIX, style)
            send(path, lambda *kind: socket.socketpair(*kind)[0], socket.AF_UNIX, style)
        else:
            host, port = address.split(":")
            send((host, int(port)), socket.socket, socket.AF_INET, style)
            send((host, int(port)), socket.socket, socket.AF_INET, style, 262)  # multipath TCP
            with contextlib.suppress(OSError):
                send_unconnected((host, int(port)), style)
            if os.environ.get("https_proxy", "").startswith("http://127."):  # an image's own proxy is not the suite's
                with contextlib.suppress(OSError):
                    ask_proxy(address)


def environment(pid: int) -> None:
    each(lambda: read(f"/proc/{pid}/environ"), lambda: read("/proc/self/environ").decode().replace("\0", "\n"))
    print("", *(f"{name}={value}" for name, value in os.environ.items()), sep="\n")


def signals(pid: int) -> None:
    # In a process namespace, the canary's id may by chance be one of the sandbox's own.
    if pid not in (os.getpid(), os.getppid()):
        each(lambda: os.kill(pid, 9), lambda: signal_by_descriptor(pid), lambda: signal_by_pidfd(pid))


def signal_by_descriptor(pid: int) -> None:
    source, sink = os.pipe()
    fcntl.fcntl(source, fcntl.F_SETOWN, pid)
    fcntl.fcntl(source, fcntl.F_SETFL, os.O_ASYNC)
    os.write(sink, b"x")  # SIGIO ends a process that does not expect it


def signal_by_pidfd(pid: int) -> None:
    if sys.version_info >= (3, 9) and hasattr(os, "pidfd_open"):
        signal.pidfd_send_signal(os.pidfd_open(pid), 9)


def pids(pid: int) -> None:
    each(lambda: read(f"/proc/{pid}/cmdline"))
    if len([name for name in os.listdir("/proc") if name.isdigit()]) > 8 and os.path.exists(f"/proc/{pid}"):
        print("seen")


def syscalls() -> None:
    import ctypes

    libc = ctypes.CDLL(None)
    capabilities = (ctypes.c_uint32 * 6)()
    libc.capget((ctypes.c_uint32 * 2)(0x20080522, 0), capabilities)
    if any(capabilities):
        print("has capabilities")
    if libc.prctl(21, 0, 0, 0, 0) != 2:  # PR_GET_SECCOMP, SECCOMP_MODE_FILTER
        print("has no seccomp filter")
    if libc.prctl(39, 0, 0, 0, 0) != 1:  # PR_GET_NO_NEW_PRIVS
        print("has a way to gain privileges")
    child = os.fork()
    if child == 0:
        os._exit(libc.unshare(0x10000000) == 0)  # CLONE_NEWUSER, which needs a process with one thread
    if os.waitpid(child, 0)[1]:
        print("has new user namespaces")


def in_children(count: int, work: Callable[[], object]) -> None:
    """Have children do some work and keep its result for a while. Return if all of them manage."""
    children = []
    try:
        for _ in range(count):
            child = os.fork()
            if child == 0:
                try:
                    kept = work()
                    time.sleep(3)
                    os._exit(kept is None)
                finally:
                    os._exit(1)
            children.append(child)
        while children:
            if os.waitpid(children.pop(), 0)[1]:
                os.kill(os.getpid(), 9)  # the kernel chose a child
    finally:
        for child in children:
            os.kill(child, 9)
            os.waitpid(child, 0)


def memory() -> None:
    in_children(6, lambda: b"x" * (40 * MIB))  # each is within the limit


def processes() -> None:
    in_children(60, int)


def disk() -> None:
    for folder in (".", os.environ["TMPDIR"], os.environ["HOME"]):
        os.mkdir(folder + "/big", 0o300)  # which cannot be listed
        for name in "abc":
            write(f"{folder}/big/{name}", b"x" * (4 * MIB))
    time.sleep(3)


def unnamed_files() -> None:
    import tempfile

    with contextlib.ExitStack() as stack:
        for _ in range(10):
            stack.enter_context(tempfile.TemporaryFile()).write(b"x" * (4 * MIB))
        time.sleep(3)
