# Fills a home folder with the files that the docs' commands name. They run in ~/work.
git config --global user.name Ann
git config --global user.email ann@example.invalid
git config --global init.defaultBranch main
echo fail >.curlrc

# A repository whose history has one fix, and which has one bug left.
repository() (
  git init -q "$1" && cd "$1"
  printf 'def total(prices):\n    return sum(prices[1:])\n\n\ndef boxes(units):\n    return units // 6\n' >shop.py
  printf 'from shop import *\n\n\ndef test_boxes():\n    assert boxes(12) == 2\n' >test_shop.py
  git add . && git commit -qm "Start $1"
  sed -i "s,prices\[1:]),prices)  # in $1," shop.py
  printf '\n\ndef test_total():\n    assert total([1, 2]) == 3\n' >>test_shop.py
  git commit -qam 'Fix the total of an order, which left out the first of its prices'
)
repository shop
mkdir image && cp -a shop image/testbed

# The working folder is that repository too, and has those parts of our checkout that commands read.
cp -a shop work && cd work
echo '*' >.git/info/exclude
cp -r "$ROOT"/{Makefile,bench,examples} .
ln -s "$TEST_VENV" .venv
for name in shop billing caddyserver__caddy; do repository clones/$name; done
git clone -q --bare ~/shop repos/sympy__sympy
mkdir envs && ln -s "$TEST_VENV" envs/sympy__sympy

echo '13 units need 3 boxes of 6, not 2.' | tee bug.md >issue.md
cp -r bench/harbor/testdata/tasks/hello harbor-tasks
printf 'month,units\nMarch,3\n' >sales.csv
printf 'id,prompt,files,rubric\ntrend,Explain the fall in March.,sales.csv,It gives the amount.\n' >tasks.csv
echo 'Solve the task in Python, and call final_answer.' >no-example.tmpl
for name in broken design; do cp "$ROOT/docs/report.png" $name.png; done

# A wheel in the place of pandas.
mkdir -p ~/wheels/pandas-1.dist-info && (
  cd ~/wheels
  echo '__version__ = "1"' >pandas.py
  printf 'Metadata-Version: 2.1\nName: pandas\nVersion: 1\n' >pandas-1.dist-info/METADATA
  printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' >pandas-1.dist-info/WHEEL
  touch pandas-1.dist-info/RECORD
  python -m zipfile -c pandas-1-py3-none-any.whl pandas.py pandas-1.dist-info
)

# cached URL puts its input into the cache of data sets. Each of them has one task.
mkdir -p ~/.cache/agentsmith/data
cached() { jq -c . >~/.cache/agentsmith/data/"$(printf %s "$1" | sha256sum | cut -c-32)"; }
code='def double(n):\n    return 2 * n\n'
plus='"entry_point": "double", "base_input": [[2]], "plus_input": [[5]], "atol": 0'
evalplus=https://github.com/evalplus

cached https://raw.githubusercontent.com/google-research/google-research/master/mbpp/sanitized-mbpp.json <<END
{"task_id": 11, "prompt": "Double n.", "code": "$code", "test_list": ["assert double(2) == 4", "assert double(5) == 10"]}
END
cached $evalplus/mbppplus_release/releases/download/v0.2.0/MbppPlus.jsonl.gz <<END
{"task_id": "Mbpp/11", "prompt": "Double n.\nassert double(2) == 4", "canonical_solution": "$code", $plus}
END
humaneval=$ROOT/internal/release/programs/testdata/humaneval.jsonl
cached https://raw.githubusercontent.com/openai/human-eval/master/data/HumanEval.jsonl.gz <"$humaneval"
jq ". + {$plus}" "$humaneval" | cached $evalplus/humanevalplus_release/releases/download/v0.1.10/HumanEvalPlus.jsonl.gz
jq -c '{task_id, completion: .canonical_solution}' "$humaneval" | tee solutions.jsonl >samples.jsonl

sed -i 's,units // 6,(units + 5) // 6,' shop.py
echo '    assert boxes(13) == 3' >>test_shop.py
jq -nc --arg image "$IMAGE" --arg commit "$(git rev-parse HEAD)" --rawfile bug bug.md \
  --rawfile patch <(git diff shop.py) --rawfile tests <(git diff test_shop.py) '{
  instance_id: "sympy__sympy-20590", repo: "sympy/sympy", base_commit: $commit, problem_statement: $bug, patch: $patch,
  image: $image, test_patch: $tests, log_parser: "pytest", FAIL_TO_PASS: ["boxes"], PASS_TO_PASS: [],
  test_cmds: ["python3 -c \"import shop; assert shop.boxes(13) == 3\" && echo PASSED boxes"]}' >lite.jsonl
git checkout -q .
for set in Lite Verified; do
  cached https://huggingface.co/datasets/SWE-bench/SWE-bench_$set/resolve/main/data/test-00000-of-00001.parquet <lite.jsonl
done
logs=logs/run_evaluation/my-run/my-model/sympy__sympy-20590
mkdir -p $logs && printf '>>>>> Start Test Output\nPASSED boxes\n>>>>> End Test Output\n' >$logs/test_output.txt

# One task file serves both mbpp and swebench.
jq '{instance_id, problem_statement, docker_image: .image, eval_script: .test_cmds[0],
  task_id: 11, task_definition: "Double n.", function_definition: "def double(n):", test_list: ["assert double(2) == 4"]}' lite.jsonl >task.json

# For localization, that task stands for each repository of Lite.
task=$(<lite.jsonl)
for repo in sympy/sympy astropy/astropy matplotlib/matplotlib mwaskom/seaborn pallets/flask psf/requests pydata/xarray \
  pylint-dev/pylint pytest-dev/pytest scikit-learn/scikit-learn sphinx-doc/sphinx; do
  ln -s ../repos/sympy__sympy clones/${repo/\//__}
  echo "$task" | sed "s,sympy/sympy,$repo,; s,sympy__sympy,${repo/\//__},"
done >lite.jsonl
jq -c '{instance_id, scored: true, gold_files: ["shop.py"], gold_entities: ["shop.py:boxes"],
  found_files: ["shop.py"], found_entities: ["shop.py:boxes"]}' lite.jsonl | tee held-out.jsonl >locagent-lite.jsonl

bench run --suite mbpp --model groq:openai/gpt-oss-120b --scaffold oneshot,codeact --db ~/experiments.db
