"""Print where this interpreter lives, and the supervisor on standard input compiled for it."""

import marshal
import sys

if sys.hexversion < 0x03080000:
    sys.exit("the sandbox needs Python 3.8 or later, and this is " + sys.version.split()[0])

parts = sys.stdin.buffer.read()[9:].decode().split("\0")
code = [(n, compile(parts[2 * i + 1], "<sandbox>", "exec", optimize=2)) for i, n in enumerate(parts[::2])]
paths = "\0".join([sys.executable, sys.prefix, sys.base_prefix, ""])
sys.stdout.buffer.write(b"\0probe\0" + paths.encode("utf-8", "surrogateescape") + marshal.dumps(code))
