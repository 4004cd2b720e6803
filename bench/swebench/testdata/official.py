"""Answers questions with the official swebench package, of version 4.1 or 5.

Usage: official.py COMMAND ARGUMENT...  The answer is JSON on standard output.
"""

import json
import sys
from pathlib import Path


def rows(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def spec_of(row):
    import swebench

    if swebench.__version__.startswith("4."):
        from swebench.harness.test_spec import test_spec

        # The script that builds an image is downloaded, and is not needed.
        test_spec.make_env_script_list = lambda *args: []
        return test_spec.make_test_spec(row, namespace="swebench")
    from swebench.harness.utils import make_test_spec

    return make_test_spec(row)


def scripts(tasks):
    """Gives each classic row the fields of a version 5 row."""
    from swebench.harness.log_parsers import MAP_REPO_TO_PARSER

    return [
        {
            **row,
            "image": spec.instance_image_key,
            "eval_script": spec.eval_script,
            "log_parser": MAP_REPO_TO_PARSER[row["repo"]].__name__,
            "eval_type": "pass_and_fail",
        }
        for row in rows(tasks)
        for spec in [spec_of(row)]
    ]


def recipes():
    from swebench.harness.constants.python import MAP_REPO_VERSION_TO_SPECS_PY as known
    from swebench.harness.log_parsers import MAP_REPO_TO_PARSER as parsers

    return [
        {
            "repo": repo,
            "version": version,
            "test": spec["test_cmd"],
            "setup": [*spec.get("eval_commands", []), spec["install"]],
            "parser": parsers[repo].__name__,
        }
        for repo in known.keys() & parsers.keys()
        for version, spec in known[repo].items()
    ]


def reports(tasks, folder):
    """Grades each log at FOLDER/ID/*.txt."""
    from swebench.harness.grading import get_eval_report

    found = {}
    for row in rows(tasks):
        name = row["instance_id"]
        prediction = {"instance_id": name, "model_patch": "x"}
        for log in Path(folder, name).glob("*.txt"):
            report = get_eval_report(spec_of(row), prediction, log, True)
            found[f"{name}/{log.name}"] = report[name]
    return found


def predictions(path):
    from swebench.harness.utils import get_predictions_from_file

    return get_predictions_from_file(path, "", "test")


if __name__ == "__main__":
    json.dump(globals()[sys.argv[1]](*sys.argv[2:]), sys.stdout)
