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


def load(program: str) -> None:
    head = read(9)
    data = read(int(head[1:]))
    if head[:1] == b"c":
        modules = marshal.loads(data)
    else:
        parts = data.decode().split("\0")
        level = 2 if program == "probe" else -1  # what is to be loaded many times leaves out its docstrings
        modules = [(n, compile(text, "<sandbox>", "exec", optimize=level)) for n, text in zip(parts[::2], parts[1::2])]
    if program == "probe":
        fields = [b"", b"probe", *map(os.fsencode, (sys.executable, sys.prefix, sys.base_prefix))]
        with open(1, "wb") as output:  # with -u, a write to sys.stdout may be cut short
            output.write(b"\0".join([*fields, marshal.dumps(modules)]))
        sys.exit()
    # The modules come in memory, so that nothing is put into an image or on the host's disk.
    sys.modules["_sandbox"] = type(sys)("_sandbox")
    for name, code in modules:
        module = sys.modules["_sandbox." + name] = type(sys)("_sandbox." + name)
        module.__package__ = "_sandbox"
        setattr(sys.modules["_sandbox"], name, module)
        exec(code, module.__dict__)


gc.disable()  # nothing that is loaded is garbage
load(sys.argv[-1])
gc.freeze()
gc.enable()
sys.modules["_sandbox." + sys.argv.pop()].main()
