"""Run tasks with the harbor package and with bench, and compare the rewards.

Usage: compare.py BENCH TASKS OUTPUT

Run it with the Python that has harbor. It needs Docker with Compose. Harbor's
containers get no network, so the tasks must work without one.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from harbor.utils.trajectory_validator import TrajectoryValidator

# Otherwise Harbor reports each run to its makers, and fetches a price list.
os.environ.update(HARBOR_TELEMETRY="0", LITELLM_LOCAL_MODEL_COST_MAP="True")
CONTROLS = {"oracle": "reference", "nop": "empty"}


def run(log: Path, *args: str | Path) -> None:
    """A task that ends in an error is a result here, so the exit status is not looked at."""
    with log.open("a") as output:
        subprocess.run(args, stdout=output, stderr=output, check=False)


def from_harbor(tasks: Path, work: Path) -> dict[tuple[str, str], dict[str, float] | None]:
    offline = work / "offline.yaml"
    offline.write_text("services:\n  main:\n    network_mode: none\n")
    rewards = {}
    for agent, control in CONTROLS.items():
        options = ["--agent", agent, "--job-name", agent, "--n-concurrent", "2", "--yes", "--quiet"]
        paths: list[str | Path] = ["--path", tasks, "--jobs-dir", work, "--extra-docker-compose", offline]
        run(work / "harbor.log", Path(sys.executable).with_name("harbor"), "run", *options, *paths)
        for path in (work / agent).glob("*/result.json"):
            result = json.loads(path.read_text())
            task = Path(result["config"]["task"]["path"]).name
            rewards[task, control] = (result["verifier_result"] or {}).get("rewards")
    return rewards


def from_bench(bench: str, tasks: Path, work: Path) -> dict[tuple[str, str], dict[str, float] | None]:
    log, db, lines = work / "bench.log", work / "results.db", work / "trajectories.jsonl"
    options = ["--suite", "harbor", "--scaffold", "reference,empty", "--workers", "2", "--network"]
    run(log, bench, "run", *options, "--image", "localhost/agentsmith-test:latest", "--tasks", tasks, "--db", db)
    run(log, bench, "export", "--format", "atif", "--db", db, "--output", lines)
    rewards, validator = {}, TrajectoryValidator()
    for line in lines.read_bytes().splitlines():
        trajectory = json.loads(line)
        if not validator.validate(trajectory):
            sys.exit(f"Harbor refuses a trajectory: {validator.get_errors()}")
        extra = trajectory["extra"]
        rewards[extra["task_id"], trajectory["agent"]["name"]] = extra["verdict"].get("metrics")
    return rewards


def main(bench: str, tasks: str, output: str) -> None:
    work = Path(tempfile.mkdtemp(prefix="compare-", dir=output)).resolve()
    theirs, ours = from_harbor(Path(tasks), work), from_bench(bench, Path(tasks), work)
    keys = sorted({*theirs, *ours})
    same = [key for key in keys if theirs.get(key, "missing") == ours.get(key, "missing")]
    for key in keys:
        both = [str(side.get(key, "missing") or "error") for side in (theirs, ours)]
        print(f"{key[0]:18}{key[1]:11}{'same' if key in same else 'DIFFERENT':11}harbor {both[0]}, bench {both[1]}")
    print(f"{len(same)} of {len(keys)} agree. The logs are in {work}.")
    sys.exit(not keys or same != keys)


main(*sys.argv[1:])
