"""Runs one operation on the workspace. The argument names it as MODULE.FUNCTION, and its parameters and reply are JSON.

A process starts for every call of a tool, so only the module in use is imported, and a slow import that few calls need
stands inside the function that needs it. Imports run one way, and end in workspace.py.
"""

import importlib
import json
import sys

from workspace import Refusal

if __name__ == "__main__":
    module, name = sys.argv[1].split(".")
    operation = getattr(importlib.import_module(module), name)
    try:
        reply = {"value": operation(**(json.load(sys.stdin) or {}))}
    except (Refusal, OSError) as error:
        reply = {"refused": str(error)}
    sys.stdout.write(json.dumps(reply))
