"""A to-do list on the command line."""

from __future__ import annotations

import argparse
import json
import sys
from datetime import date
from pathlib import Path
from typing import Any

PRIORITIES = ("high", "normal", "low")


def parse(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="todo")
    parser.add_argument("--file", type=Path, required=True)
    commands = parser.add_subparsers(dest="command", required=True)
    add = commands.add_parser("add")
    add.add_argument("text")
    add.add_argument("--priority", choices=PRIORITIES, default="normal")
    add.add_argument("--due", type=date.fromisoformat)
    for name in ("done", "remove"):
        commands.add_parser(name).add_argument("id", type=int)
    commands.add_parser("list").add_argument("--all", action="store_true")
    return parser.parse_args(argv)


def show(tasks: list[dict[str, Any]], everything: bool) -> None:
    for task in sorted(tasks, key=lambda t: (PRIORITIES.index(t["priority"]), not t["due"], t["due"], t["id"])):
        if everything or not task["done"]:
            due = f" (due {task['due']})" if task["due"] else ""
            print(f"{task['id']} [{'x' if task['done'] else ' '}] {task['priority']} {task['text']}{due}")


def change(state: dict[str, Any], args: argparse.Namespace) -> str:
    if args.command == "add":
        state["last"] += 1
        fields = {"text": args.text, "priority": args.priority, "due": str(args.due or ""), "done": False}
        state["tasks"].append({"id": state["last"], **fields})
        return f"added {state['last']}"
    task = next((task for task in state["tasks"] if task["id"] == args.id), None)
    if task is None:
        raise ValueError(f"there is no task {args.id}")
    if args.command == "remove":
        state["tasks"].remove(task)
        return f"removed {args.id}"
    task["done"] = True
    return f"done {args.id}"


def main(argv: list[str]) -> int:
    args = parse(argv)
    try:
        state: dict[str, Any] = json.loads(args.file.read_text()) if args.file.exists() else {"last": 0, "tasks": []}
        if args.command == "list":
            show(state["tasks"], args.all)
        else:
            message = change(state, args)
            args.file.write_text(json.dumps(state))
            print(message)
    except (OSError, ValueError) as error:
        print(f"todo: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
