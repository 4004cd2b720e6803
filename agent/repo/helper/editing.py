"""edit_file and write_file."""

from __future__ import annotations

import os
import re

import faults
import git
import snapshot
from source import Source, existing_file, lines, numbered, resolve
from workspace import Refusal, Reply, fitting, inside, reply, short, some

IGNORED = "Warning: git ignores"


def edit(filepath: str, old_str: str, new_str: str) -> Reply:
    path = existing_file(filepath)
    source = Source(path)
    text, old, new, book = source.text, unix(old_str), unix(new_str), source.notebook()
    if not old:
        raise Refusal("old_str is empty. To insert text, give a line next to the place as old_str, and repeat it")
    if old == new:
        raise Refusal("old_str and new_str are the same, so nothing would change")
    # What only the JSON has, such as metadata, is edited there.
    if book and (old in book.text or old not in unix(text)):
        text, cells = book.text, book.without_outputs()
        start, end = locate(source.name, cells if old in cells else text, old)
        changed = book.edited(start, end, new)
        if changed == book.raw:
            raise Refusal("that would change no cell. Outputs and the numbers of cells cannot be edited")
        after = type(book)(changed).text
    else:
        start, end = locate(source.name, text, old)
        changed = after = splice(source, start, end, with_line_ends(new, text[start:end], line_end(text, start)))
    warnings = store(path, source.encode(changed))
    first = text.count("\n", 0, start) + 1
    shown = numbered(lines(after), first - 2, first + new.count("\n") + 2, 200)
    if len(shown) > 16:
        shown[8:-8] = ["..."]
    return confirmation(path, [f"Edited {source.name}.", *warnings, *shown, *source.encoding_note()], warnings)


def confirmation(path: str, shown: list[str], warnings: list[str]) -> Reply:
    """The warnings of faults are notes too, for code that does not print the result."""
    notes = [warning for warning in warnings if not warning.startswith(IGNORED)]
    return {**reply(shown), "notes": notes, "subject": os.path.realpath(path)}


def write(filepath: str, content: str) -> Reply:
    path = resolve(filepath)
    verb, data = "Created", content.encode()
    if os.path.exists(path):
        verb, data = "Replaced", in_style_of(existing_file(path), content)
    warnings = store(path, data)
    return confirmation(path, [f"{verb} {short(path)} ({len(lines(content))} lines).", *warnings], warnings)


def in_style_of(path: str, content: str) -> bytes:
    """Encodes a file's new content with the encoding and line ends that it has."""
    try:
        source = Source(path)
    except Refusal:  # a binary or huge file has no style
        return content.encode()
    if has_numbers(content) and not has_numbers(source.text):
        raise Refusal("nothing was written: the content has line numbers ('1: '), which are not part of the file")
    if source.text.count("\r\n") * 2 > source.text.count("\n"):
        content = unix(content).replace("\n", "\r\n")
    content = content[1:] if source.mark and content.startswith("\ufeff") else content
    return source.encode(splice(source, 0, len(source.text), content))


def splice(source: Source, start: int, end: int, new: str) -> str:
    """Returns a file's exact text with new in place of a passage.

    A model can only copy a byte that is not text as U+FFFD. Where new begins or ends as the passage did, the byte
    is known. Anywhere else it is not, and writing U+FFFD would lose it. Nor is it known where new could be either
    the beginning or the end, as when one of two like lines is deleted.
    """
    old = source.text[start:end]
    if old == source.exact[start:end]:
        return source.exact[:start] + new + source.exact[end:]
    head = len(os.path.commonprefix([old, new]))
    longest_tail = len(os.path.commonprefix([old[::-1], new[::-1]]))
    tail = min(longest_tail, len(old) - head, len(new) - head)
    if old != new and "\ufffd" in new[min(head, len(new) - longest_tail) : len(new) - tail]:
        note = "".join(source.encoding_note(source.text.count("\n", 0, start + head) + 1) or source.encoding_note())
        raise Refusal(f"nothing was written: edit the text on each side of a \ufffd separately. {note}")
    return source.exact[: start + head] + new[head : len(new) - tail] + source.exact[end - tail :]


def unix(text: str) -> str:
    return text.replace("\r\n", "\n")


def has_numbers(text: str) -> bool:
    """Reports whether text was copied from read_file with its line numbers."""
    start = lines(text[:10_000])[:3]
    return bool(start) and all(re.match(r"\d+:( |$)", line) for line in start)


def locate(name: str, exact: str, old: str) -> tuple[int, int]:
    """Finds the one place where old occurs, whatever its line ends."""
    text = unix(exact)
    starts = [text.find(old)]  # matches may overlap, so this is no job for str.count
    while starts[-1] >= 0 and len(starts) <= 1000:
        starts.append(text.find(old, starts[-1] + 1))
    starts.pop()
    if not starts:
        raise Refusal(f"old_str does not occur in {name}. {nearest(text, old)}")
    if len(starts) > 1:
        where = some([str(text.count("\n", 0, start) + 1) for start in starts[:20]], 20)
        count = len(starts) if len(starts) < 1000 else "1000 or more"
        raise Refusal(
            f"old_str occurs {count} times in {name}, at lines {where}{' and on' if len(starts) > 20 else ''}. "
            "Add lines around it until it occurs once"
        )
    return offset(exact, starts[0]), offset(exact, starts[0] + len(old))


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


def with_line_ends(new: str, old: str, usual: str) -> str:
    """Gives each line of new the end that it had in old, or else the usual one."""
    ends = dict(re.findall(r"(?m)^(.*?)(\r?\n)", old))
    *whole, rest = new.split("\n")
    return "".join(line + ends.get(line, usual) for line in whole) + rest


def nearest(text: str, old: str) -> str:
    """Shows the passage of text that is most like old."""
    import difflib

    import invisible

    if has_numbers(old):
        return "Leave out the line numbers, which are not part of the file."
    have, want = lines(text), [line.strip() for line in lines(old)]
    first, unseen = invisible.differences(text, old)
    if unseen:
        passage = fitting(numbered(have, first, first + old.strip().count("\n"), 300), 40)
        spacing = re.sub("[ \t\n]", "", old) in re.sub("[ \t\n]", "", text)
        what = "tabs or spaces" if spacing else "characters that are hard to see"
        return "\n".join([f"This differs from it only in {what}:", *passage, f"[{'; '.join(unseen)}.]"])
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
    return "\n".join(["The nearest is:", *fitting(numbered(have, best + 1, best + len(want), 300), 40)])


def store(path: str, data: bytes) -> list[str]:
    """Writes a file, and returns what the model should know about the result."""
    path = os.path.realpath(path)  # a link stays a link
    name = short(path)
    watch = faults.Watch(path)
    ignored = git.has_snapshot() and inside(path) and snapshot.is_ignored(name)
    if ignored:
        snapshot.record_ignored_edit(name, data)
    snapshot.replace(path, data)
    snapshot.drop_bytecode(path)
    warnings = watch.warnings()
    if ignored:
        warnings.append(f"{IGNORED} {name}, so this change will not be in the patch.")
    if git.has_snapshot():
        state = snapshot.load()
        if state["test_output"].pop(name, None):  # the file is the model's own work from here on
            snapshot.save(state)
    return warnings
