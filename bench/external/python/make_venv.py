"""Make the agent's folder, which is the argument, a virtualenv that has its packages and none of the task's."""

from __future__ import annotations

import pathlib
import shlex
import sys
import venv


def main(root: pathlib.Path) -> None:
    venv.create(str(root), symlinks=True)
    packages = root / "packages"
    for site in root.glob("lib/python*/site-packages"):
        (site / "packages.pth").write_text(f"import site; site.addsitedir({str(packages)!a})\n")
    for program in packages.glob("bin/*"):
        if not program.is_file() or (root / "bin" / program.name).exists():
            continue
        with program.open("rb") as file:
            head = file.read(300)
        # The first line of a script names the Python that installed it. With -I, the task's PYTHONPATH has no say.
        python = [str(root / "bin/python"), "-I"] if head.startswith(b"#!") and b"python" in head else []
        launcher = root / "bin" / program.name
        launcher.write_text(f'#!/bin/sh\nexec {shlex.join([*python, str(program)])} "$@"\n')
        launcher.chmod(0o755)


main(pathlib.Path(sys.argv[1]))
