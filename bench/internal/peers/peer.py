"""Solve and grade MBPP tasks with another agent: peer.py NAME URL TASKS WORKERS.

Each runs in its quickest setting, without a sandbox, a log or stored results. The last line of the
output is JSON: the number of tasks resolved, and the seconds that the imports took.
"""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Callable

Solver = Callable[[str], str]


def smolagents(url: str) -> Solver:
    from smolagents import CodeAgent, OpenAIModel

    model = OpenAIModel(model_id="scripted", api_base=url, api_key="none")

    def solve(statement: str) -> str:
        agent = CodeAgent(
            tools=[],
            model=model,
            max_steps=10,
            verbosity_level=-1,
            code_block_tags="markdown",
            additional_authorized_imports=["*"],
        )
        return str(agent.run(statement))

    return solve


def mini_swe_agent(url: str) -> Solver:
    import yaml  # type: ignore[import-untyped, unused-ignore]
    from minisweagent import package_dir
    from minisweagent.agents.default import DefaultAgent
    from minisweagent.environments.local import LocalEnvironment
    from minisweagent.models.litellm_textbased_model import LitellmTextbasedModel

    config = yaml.safe_load((package_dir / "config" / "default.yaml").read_text())["agent"]
    model = LitellmTextbasedModel(
        model_name="openai/scripted", cost_tracking="ignore_errors", model_kwargs={"api_base": url, "api_key": "none"}
    )

    def solve(statement: str) -> str:
        with tempfile.TemporaryDirectory() as workspace:
            environment = LocalEnvironment(cwd=workspace, env={"PYTHON": sys.executable})
            agent = DefaultAgent(model, environment, **{**config, "step_limit": 10})
            return str(agent.run(statement)["submission"])

    return solve


def resolves(solve: Solver, task: dict[str, Any]) -> bool:
    solution = solve("\n".join([task["prompt"], *task["test_list"][1:]]))
    program = "\n".join([*(task["test_imports"] or []), solution, *task["test_list"]])
    try:
        ran = subprocess.run([sys.executable, "-I", "-S", "-"], input=program.encode(), capture_output=True, timeout=30)
    except subprocess.TimeoutExpired:
        return False
    return ran.returncode == 0


def main() -> None:
    name, url, path, workers = sys.argv[1:]
    start = time.monotonic()
    solve = {"smolagents": smolagents, "mini-swe-agent": mini_swe_agent}[name](url)
    imports = time.monotonic() - start
    with ThreadPoolExecutor(int(workers)) as pool:
        resolved = sum(pool.map(lambda task: resolves(solve, task), json.loads(Path(path).read_text())))
    print(json.dumps({"resolved": resolved, "imports": imports}))


if __name__ == "__main__":
    main()
