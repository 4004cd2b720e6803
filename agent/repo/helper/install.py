"""Writes the helper's modules, which arrive as JSON on standard input, to the directory in the first argument."""

import json
import os
import sys

if __name__ == "__main__":
    os.makedirs(sys.argv[1])
    for name, source in json.load(sys.stdin).items():
        with open(os.path.join(sys.argv[1], name), "w", encoding="utf-8") as file:
            file.write(source)
