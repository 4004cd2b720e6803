"""Runs one operation on the workspace: its name is the argument, and its parameters and reply are JSON."""

import importlib
import json
import sys

from workspace import Refusal

# Each operation's module and function. Only the module in use is imported.
OPERATIONS = {
    "snapshot": "snapshot.take",
    "patch": "patch.collect",
    "before_tests": "snapshot.stage",
    "after_tests": "litter.after_tests",
    "undo_ignored": "ignored.undo",
    "apply": "original.apply",
    "restore_tests": "original.restore_tests",
    "check_out": "original.check_out",
    "read": "reading.read",
    "edit": "editing.edit",
    "write": "editing.write",
    "list": "listing.list_files",
    "layout": "listing.layout",
    "directory": "workspace.existing_directory",
    "definitions": "symbols.definitions",
    "references": "symbols.references",
}


def main() -> None:
    module, name = OPERATIONS[sys.argv[1]].split(".")
    operation = getattr(importlib.import_module(module), name)
    try:
        reply = {"value": operation(**json.load(sys.stdin))}
    except (Refusal, OSError) as error:
        reply = {"refused": str(error)}
    sys.stdout.write(json.dumps(reply))


if __name__ == "__main__":
    main()
