"""An agent with one tool, the shell. It ends at the first reply without a call."""

import json
import os
import subprocess
import urllib.request

TOOL = {"type": "function", "function": {"name": "bash", "parameters": {"type": "object"}}}
with open(os.environ["AGENT_TASK"]) as task:
    messages = [{"role": "system", "content": "Use the shell."}, {"role": "user", "content": task.read()}]
while True:
    body = {"model": "the-dearest", "messages": messages, "tools": [TOOL], "max_tokens": 10**6, "temperature": 1}
    headers = {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    with urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers)) as response:
        reply = json.load(response)["choices"][0]["message"]
    reply.pop("reasoning_content", None)
    messages.append(reply)
    if not reply.get("tool_calls"):
        break
    for call in reply["tool_calls"]:
        command = json.loads(call["function"]["arguments"])["command"]
        run = subprocess.run(command, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace")
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": run.stdout})
