"""EvalPlus's tests: the solution must agree with the reference on lists of inputs."""

from __future__ import annotations

import copy
import json
import math
import os
import time
from typing import Any, Callable

from . import remote, source, values

# A call may take this much processor time, or so many times the reference's if that is more.
MIN_SECONDS, TIME_FACTOR = 4.0, 4.0
# A result this long is sent only if its digest differs. One of MBPP+ would be a gigabyte.
LONG = 10_000


def tests(job: dict[str, Any], solution: remote.Solution) -> list[Callable[[], None]]:
    plus, function = job["Plus"], job["Function"]
    names = source.new_module("reference")
    exec(source.load("<reference>", plus["reference"]), names)
    restore: Callable[[Any], Any] = RESTORE.get(plus["id"], list)
    oracle: Callable[..., bool] = ORACLES.get((plus["set"], function), agrees)

    def check(inputs: list[Any]) -> None:
        if function not in solution.names:
            raise AssertionError(f"the solution does not define {function}")
        atol = plus["atol"]
        for args in map(restore, inputs):
            own, start = copy.deepcopy(args), time.process_time()
            want = names[function](*own)
            seconds = max(MIN_SECONDS, TIME_FACTOR * (time.process_time() - start))
            call = solution.names[function], args, seconds
            if not isinstance(want, (list, tuple, str)) or len(want) < LONG:
                got = solution.ask("time", *call)
            else:
                salt = os.urandom(16)
                same = solution.ask("digest", *call, salt) == (values.digest(want, salt) or object())
                got = want if same else solution.ask("take")
            # As in EvalPlus, the first result of floats sets a tolerance for the rest of the list.
            floats = want if isinstance(want, (list, tuple)) and want else [want]
            atol = atol or (1e-6 if all(isinstance(item, float) for item in floats) else 0)
            if not oracle(got, want, args, atol):
                raise AssertionError(f"{function}({show(args)[1:-1]}) is {show(got)}, not {show(want)}")

    return [lambda text=text: check(json.loads(text)) for text in plus["inputs"]]  # type: ignore[misc]


def show(value: Any) -> str:
    try:
        text = repr(value)
    except ValueError:
        return "(a very long number)"
    return text if len(text) < 80 else text[:70] + "..." + text[-1]


def agrees(got: Any, want: Any, args: list[Any], atol: float) -> bool:
    return bool(got == want) or bool(atol) and type(got) is type(want) and close(got, want, atol)


def close(got: Any, want: Any, atol: float) -> bool:
    """Compare as numpy's allclose does, with the relative tolerance that EvalPlus gives it."""
    if isinstance(got, (list, tuple)) and isinstance(want, (list, tuple)):
        return len(got) == len(want) and all(close(a, b, atol) for a, b in zip(got, want))
    if not isinstance(got, (int, float, complex)) or not isinstance(want, (int, float, complex)):
        return False
    return got == want or abs(want) != math.inf and abs(got - want) <= atol + 1e-7 * abs(want)


# The tasks with more than one right answer, as EvalPlus judges them.


def is_root(got: Any, want: Any, args: list[Any], atol: float) -> bool:
    return bool(abs(sum(c * math.pow(got, power) for power, c in enumerate(args[0]))) <= atol)


def same_set(got: Any, want: Any, args: list[Any], atol: float) -> bool:
    return set(got) == set(want)


def same_match(got: Any, want: Any, args: list[Any], atol: float) -> bool:
    return (got if isinstance(got, bool) else got is not None) == (want is not None)


def either(other: Callable[..., Any]) -> Callable[..., bool]:
    """Return an oracle that also takes the answer to another reading of the task."""
    return lambda got, want, args, atol: agrees(got, want, args, atol) or bool(got == other(*args))


def pyramid_by_height(edge: float, height: float) -> int:
    return round(edge**2 + 2 * edge * math.sqrt((edge / 2) ** 2 + height**2))


def padded_digit_distance(a: int, b: int) -> int:
    width = max(len(str(a)), len(str(b)))
    return sum(abs(int(x) - int(y)) for x, y in zip(str(a).zfill(width), str(b).zfill(width)))


_UNORDERED = "similar_elements find_char_long common_in_nested_lists extract_singly larg_nnum intersection_array"
ORACLES: dict[tuple[str, str], Callable[..., bool]] = {
    ("humaneval", "find_zero"): is_root,
    ("mbpp", "are_equivalent"): lambda *_: True,
    ("mbpp", "sum_div"): either(lambda n: 0),
    ("mbpp", "surface_Area"): either(pyramid_by_height),
    ("mbpp", "digit_distance_nums"): either(padded_digit_distance),
    **{("mbpp", name): same_set for name in [*_UNORDERED.split(), "find_dissimilar", "Diff"]},
    **{("mbpp", name): same_match for name in ("check_str", "text_match_three", "text_starta_endb")},
}


# JSON has no tuples, sets or complex numbers, and the file of MBPP+ does not say which arguments were such.


def tuples(items: Any) -> list[Any]:
    return [tuple(item) for item in items]


def frozen(value: Any, depth: float = math.inf) -> Any:
    return tuple(frozen(item, depth - 1) for item in value) if isinstance(value, list) and depth else value


def first(convert: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda args: [convert(args[0]), *args[1:]]


_TYPES: dict[str, Callable[[Any], Any]] = {
    "2 116 132 143 222 261 273 394 399 421 424 429 470 560 579 596 616 630 726 740 744 809": tuples,
    "63 64 70 94 120 237 272 299 400 409 417 438 473 614 780": lambda args: [tuples(arg) for arg in args],
    "259 401 445": lambda args: [tuple(tuples(arg)) for arg in args],
    "580 615 791": lambda args: [frozen(arg) for arg in args],
    "106 750": lambda args: [args[0], tuple(args[1])],
    "124": lambda args: [float(args[0]), complex(args[1])],
    "75 413 444 753": first(tuples),
    "250 307 405 446 617 720 763 808": first(tuple),
    "278": first(lambda items: frozen(items, 2)),
    "115": first(lambda items: [set(item) if isinstance(item, list) and item else {} for item in items]),
    "722": first(lambda table: {key: tuple(value) for key, value in table.items()}),
    "252": first(complex),
}
RESTORE = {"Mbpp/" + number: restore for numbers, restore in _TYPES.items() for number in numbers.split()}
