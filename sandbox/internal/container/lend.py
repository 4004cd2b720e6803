"""Copy this interpreter into a folder from which it runs in any image: with its C libraries and their loader."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

# With its own name as the first argument, Python finds the standard library beside it, and can start itself again.
# A virtualenv starts it through a link.
START = """#!/bin/sh
self=$0
[ ! -L "$0" ] || self=$(PATH=$PATH:/usr/bin:/bin readlink -f "$0")
native=${self%/bin/python3}/native
exec "$native/loader" --library-path "$native" --argv0 "$0" "$native/python" "$@"
"""
UNNEEDED = "site-packages", "test", "idlelib", "lib2to3", "tkinter", "_tkinter*", "config-*", "sitecustomize.py"


def main(target: Path) -> None:
    library, native, start = target / "lib" / Path(os.__file__).parent.name, target / "native", target / "bin/python3"
    shutil.copytree(Path(os.__file__).parent, library, ignore=shutil.ignore_patterns(*UNNEEDED))
    native.mkdir()
    shutil.copy(sys.executable, native / "python")
    programs = [os.path.realpath(sys.executable), *map(str, library.rglob("*.so"))]
    listing = subprocess.run(["ldd", *programs], stdout=subprocess.PIPE, text=True, check=False).stdout
    for name, path in set(re.findall(r"^\t(?:(\S+) => )?(/\S+) \(0x", listing, re.MULTILINE)):
        shutil.copy(path, native / (os.path.basename(name) or "loader"))
    # The C library loads this one only when a thread is ended, so ldd does not name it.
    for unwinder in Path("/usr/lib").glob("*/libgcc_s.so.1"):
        shutil.copy(unwinder, native)
    start.parent.mkdir()
    start.write_text(START)
    start.chmod(0o755)
    subprocess.run([start, "-I", "-c", "import select"], check=True)
    # The copy is read-only where it is used, and slim images have no bytecode. Some files are not meant to compile.
    subprocess.run([start, "-I", "-m", "compileall", "-qq", library], check=False)


main(Path(sys.argv[1]).absolute())
