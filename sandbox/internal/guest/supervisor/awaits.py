"""Rewrite a step so that it can await host functions, which are ordinary ones everywhere else.

The tree only says where an awaitable is expected. What each name stands for is left to tasks.Adapter, at run time:

    await f(1)            await A.awaitable(A.deferred(f)(1))
    gather(f(1), x)       A.lenient(gather)(A.deferred(f, gather)(1), x)
"""

from __future__ import annotations

import ast

from .shims import Any, Iterator

# The name under which a step's code reaches tasks.Adapter.
ADAPTER = "__async__"

# Beside gather, these functions of asyncio take awaitables: one, or a collection, as their first argument.
TAKE_ONE = ("create_task", "ensure_future", "run", "run_until_complete", "shield", "wait_for")
TAKE_MANY = ("as_completed", "wait")
TAKERS = ("gather", *TAKE_ONE, *TAKE_MANY)


def mentioned(source: str) -> bool:
    """A cheap test that spares most steps a syntax tree."""
    return "await" in source or "asyncio" in source


def rewrite(tree: ast.AST) -> None:
    nodes = list(ast.walk(tree))
    for call in list(_stored_calls(nodes)):
        call.func = _adapted("deferred", call.func)
    for node in reversed(nodes):  # inner ones first, while their names can still be seen
        if isinstance(node, ast.Await):
            for call in _calls(node.value):
                call.func = _adapted("deferred", call.func)
            node.value = _adapted("awaitable", node.value)
        elif isinstance(node, ast.Call) and _last_name(node.func) in TAKERS:
            _rewrite_taker(node)


def _rewrite_taker(taker: ast.Call) -> None:
    """Rewrite a call that has the name of one of asyncio's. It may yet be subprocess.run, or a host function."""
    if _is_dotted(taker.func):  # so it can be evaluated again
        singles, collections = _operands(taker)
        calls = [call for part in singles for call in _calls(part)]
        calls += [call for part in collections for call in _item_calls(part)]
        for call in calls:
            call.func = _adapted("deferred", call.func, taker.func)
        for part in collections:
            if isinstance(part, ast.Call) and getattr(part.func, "id", "") == "map":
                if part.args and _is_dotted(part.args[0]):
                    part.args[0] = _adapted("deferred", part.args[0], taker.func)
    taker.func = _adapted("lenient", taker.func)


def _operands(taker: ast.Call) -> tuple[list[ast.expr], list[ast.expr]]:
    """Return the arguments that should be awaitable, and those that should be collections of awaitables."""
    name = _last_name(taker.func)
    if name == "gather":
        return taker.args, [arg.value for arg in taker.args if isinstance(arg, ast.Starred)]
    return (taker.args[:1], []) if name in TAKE_ONE else ([], taker.args[:1] if name in TAKE_MANY else [])


def _stored_calls(nodes: list[ast.AST]) -> Iterator[ast.Call]:
    """Yield the calls that fill a list which the step only hands to asyncio, as in `tasks = [f(1), f(2)]`.

    Any other use of the name could want the results, so the calls then stay as they are.
    """
    handed: set[ast.AST] = set()
    harmless: set[ast.AST] = set()
    stored: list[tuple[ast.expr, Iterator[ast.Call]]] = []
    for node in nodes:
        if isinstance(node, ast.Assign) and len(node.targets) == 1:
            stored.append((node.targets[0], _item_calls(node.value)))
        elif isinstance(node, (ast.AnnAssign, ast.AugAssign)) and node.value:
            stored.append((node.target, _item_calls(node.value)))
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            owner, method = node.func.value, node.func.attr
            if getattr(owner, "id", "") == "asyncio":
                handed.update(_operands(node)[1])
            elif method in ("append", "extend") and node.args:
                harmless.add(owner)
                stored.append((owner, (_calls if method == "append" else _item_calls)(node.args[0])))
        elif isinstance(node, ast.Call) and _last_name(node.func) == "len":
            harmless.update(node.args)
    reads = [node for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)]
    names = {node.id for node in reads if node in handed}
    names -= {node.id for node in reads if node not in handed and node not in harmless}
    for target, calls in stored:
        if getattr(target, "id", "") in names:
            yield from calls


def _calls(node: ast.expr) -> Iterator[ast.Call]:
    """Yield the calls whose result is the value of node."""
    if isinstance(node, ast.Call):
        yield node
    elif isinstance(node, ast.IfExp):
        yield from _calls(node.body)
        yield from _calls(node.orelse)


def _item_calls(node: ast.expr) -> Iterator[ast.Call]:
    """Yield the calls whose results are the items of node."""
    if isinstance(node, (ast.ListComp, ast.SetComp, ast.GeneratorExp)):
        yield from _calls(node.elt)
    elif isinstance(node, (ast.List, ast.Tuple, ast.Set)):
        for item in node.elts:
            yield from _item_calls(item.value) if isinstance(item, ast.Starred) else _calls(item)


def _last_name(node: ast.expr) -> str:
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def _is_dotted(node: ast.expr) -> bool:
    return isinstance(node, ast.Name) or isinstance(node, ast.Attribute) and _is_dotted(node.value)


def _adapted(method: str, *args: ast.expr) -> Any:
    """Return a call of the adapter. It takes the place of its first argument, in tracebacks too."""
    adapter = ast.copy_location(ast.Name(ADAPTER, ast.Load()), args[0])
    function = ast.copy_location(ast.Attribute(adapter, method, ast.Load()), args[0])
    return ast.copy_location(ast.Call(function, list(args), []), args[0])
