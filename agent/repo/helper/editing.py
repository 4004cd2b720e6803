"""edit_file and write_file."""

from __future__ import annotations

import contextlib
import os
import re
import shutil

import ignored
import snapshot
import syntax
from source import Source, lines, numbered
from workspace import Refusal, drop_bytecode, existing_file, fitting, inside, resolve, short, some


def edit(filepath: str, old_str: str, new_str: str) -> str:
    path = existing_file(filepath)
    source = Source(path)
    text, old, new = source.text, unix(old_str), unix(new_str)
    if not old:
        raise Refusal("old_str is empty. To insert text, give a line next to the place as old_str, and repeat it")
    if old == new:
        raise Refusal("old_str and new_str are the same, so nothing would change")
    start, end = locate(source, old)
    changed = text[:start] + respell(text[start:end], new, line_end(text, start)) + text[end:]
    warnings = store(path, source.encode(changed))
    first = text.count("\n", 0, start) + 1
    shown = numbered(lines(changed), first - 2, first + new.count("\n") + 2, 200)
    if len(shown) > 16:
        shown[8:-8] = ["..."]
    return "\n".join([f"Edited {source.name}.", *warnings, *shown])


def write(filepath: str, content: str) -> str:
    path = resolve(filepath)
    verb, data = "Created", content.encode()
    if os.path.exists(path):
        verb, path = "Replaced", existing_file(path)
        data = in_style_of(path, content)
    warnings = store(path, data)
    return "\n".join([f"{verb} {short(path)} ({len(lines(content))} lines).", *warnings])


def in_style_of(path: str, content: str) -> bytes:
    """Encodes a file's new content with the encoding and line ends that it has."""
    try:
        source = Source(path)
    except Refusal:
        return content.encode()
    if has_numbers(content) and not has_numbers(source.text):
        raise Refusal("nothing was written: the content has line numbers ('1: '), which are not part of the file")
    if source.text.count("\r\n") * 2 > source.text.count("\n"):
        content = unix(content).replace("\n", "\r\n")
    return source.encode(content[1:] if source.mark and content.startswith("\ufeff") else content)


def unix(text: str) -> str:
    return text.replace("\r\n", "\n")


def has_numbers(text: str) -> bool:
    start = lines(text[:10_000])[:3]
    return bool(start) and all(re.match(r"\d+:( |$)", line) for line in start)


def locate(source: Source, old: str) -> tuple[int, int]:
    """Finds the one place where old occurs, whatever its line ends."""
    text = unix(source.text)
    starts = [text.find(old)]
    while starts[-1] >= 0 and len(starts) <= 1000:
        starts.append(text.find(old, starts[-1] + 1))
    starts.pop()
    if not starts:
        raise Refusal(f"old_str does not occur in {source.name}. {nearest(text, old)}")
    if len(starts) > 1:
        where = some([str(text.count("\n", 0, start) + 1) for start in starts[:20]], 20)
        count = len(starts) if len(starts) < 1000 else "1000 or more"
        raise Refusal(
            f"old_str occurs {count} times in {source.name}, at lines {where}{' and on' if len(starts) > 20 else ''}. "
            "Add lines around it until it occurs once"
        )
    return offset(source.text, starts[0]), offset(source.text, starts[0] + len(old))


def offset(text: str, at: int) -> int:
    """Turns an offset in unix(text) into one in text."""
    for match in re.finditer("\r\n", text):
        if match.start() >= at:
            break
        at += 1
    return at


def line_end(text: str, at: int) -> str:
    """Returns the line end in use at an offset."""
    end = text.find("\n", at)
    if end < 0:
        end = text.rfind("\n")
    return "\r\n" if end > 0 and text[end - 1] == "\r" else "\n"


def respell(old: str, new: str, usual: str) -> str:
    """Gives each line of new the end that it had in old, or else the usual one."""
    ends = dict(re.findall(r"(?m)^(.*?)(\r?\n)", old))
    *whole, rest = new.split("\n")
    return "".join(line + ends.get(line, usual) for line in whole) + rest


def nearest(text: str, old: str) -> str:
    """Shows the passage of text that is most like old."""
    import difflib

    if has_numbers(old):
        return "Leave out the line numbers, which are not part of the file."
    have, want = lines(text), [line.strip() for line in lines(old)]
    stripped = [line.strip()[:300] for line in have]
    # Lines like the longest ones of old propose places, and the whole passage decides.
    starts = set()
    for at in sorted(range(len(want)), key=lambda i: -len(want[i]))[:3]:
        like = difflib.get_close_matches(want[at][:300], set(stripped[:50_000]), 3, 0.5)
        starts.update([max(i - at, 0) for i, line in enumerate(stripped) if line and line in like][:30])
        starts.update([max(i - at, 0) for i, line in enumerate(stripped) if want[at] and want[at] in line][:10])
    if not starts:
        return "Nothing in it is similar: read the file, and copy the text exactly."
    wanted = "\n".join(want)[:2000]

    def likeness(start: int) -> float:
        return difflib.SequenceMatcher(None, "\n".join(stripped[start : start + len(want)])[:2000], wanted).ratio()

    best = max(sorted(starts), key=likeness)
    same_words = "".join(have[best : best + len(want)]).split() == "".join(lines(old)).split()
    heading = "This differs from it only in tabs or spaces:" if same_words or likeness(best) == 1 else "The nearest is:"
    return "\n".join([heading, *fitting(numbered(have, best + 1, best + len(want), 300), 40)])


def store(path: str, data: bytes) -> list[str]:
    """Writes a file, and returns what the model should know about the result."""
    path = os.path.realpath(path)
    existed = os.path.exists(path)
    before = syntax.check(path) if existed else None
    lost = inside(path) and ignored.is_ignored(short(path))
    if lost:
        ignored.remember(short(path), data)
    replace(path, data, existed)
    drop_bytecode(path)
    after = syntax.check(path)
    warnings = []
    if after and (not before or before.kind != after.kind):
        warnings.append(f"Warning: the file now has a syntax error: {after.text}")
    if lost:
        warnings.append(f"Warning: git ignores {short(path)}, so this change will not be in the patch.")
    claim(short(path))
    return warnings


def replace(path: str, data: bytes, existed: bool) -> None:
    """Writes a file whole or not at all."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    temporary = os.path.join(os.path.dirname(path), f".{os.getpid()}.swp")
    try:
        with open(temporary, "wb") as file:
            file.write(data)
        if existed:
            shutil.copymode(path, temporary)
        os.replace(temporary, path)
    except OSError as error:
        with contextlib.suppress(OSError):
            os.unlink(temporary)
        raise Refusal(f"cannot write {short(path)}: {error.strerror}") from None


def claim(name: str) -> None:
    """Marks a file as the model's own work."""
    state = snapshot.load()
    if state["litter"].pop(name, None):
        snapshot.save(state)
