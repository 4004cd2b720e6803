"""Load the supervisor from standard input and run the module that the last argument names."""

import gc
import marshal
import os
import sys

if sys.hexversion < 0x03080000:
    sys.exit("the sandbox needs Python 3.8 or later, and " + sys.executable + " is " + sys.version.split()[0])


def read(size: int) -> bytes:
    """Read without a buffer, which would swallow the frames that follow."""
    data = b""
    while len(data) < size:
        data += os.read(0, size - len(data)) or sys.exit(1)
    return data


def load() -> None:
    head = read(9)
    data = read(int(head[1:]))
    if head[:1] == b"c":
        modules = marshal.loads(data)
    else:
        parts = data.decode().split("\0")
        modules = [(n, compile(parts[2 * i + 1], "<sandbox>", "exec")) for i, n in enumerate(parts[::2])]
    # The modules come in memory, so that nothing is put into an image or on the host's disk.
    sys.modules["_sandbox"] = type(sys)("_sandbox")
    for name, code in modules:
        module = sys.modules["_sandbox." + name] = type(sys)("_sandbox." + name)
        module.__package__ = "_sandbox"
        setattr(sys.modules["_sandbox"], name, module)
        exec(code, module.__dict__)


gc.disable()  # nothing that is loaded is garbage
load()
gc.freeze()
gc.enable()
sys.modules["_sandbox." + sys.argv.pop()].main()
