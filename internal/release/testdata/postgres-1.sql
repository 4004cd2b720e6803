-- A database of version 1, as the bench of commit 7fd1352 wrote it with a scripted model.
-- It is from pg_dump --inserts, less the settings and the schema's name, and is never written again.
CREATE TABLE bills (
    plan text NOT NULL,
    model text NOT NULL,
    dollars double precision NOT NULL,
    priced bigint NOT NULL,
    unpriced bigint NOT NULL
);
CREATE TABLE calls (
    result bigint NOT NULL,
    attempt bigint NOT NULL,
    number integer NOT NULL,
    requests integer NOT NULL,
    input_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL,
    cached_tokens bigint NOT NULL,
    reasoning_tokens bigint NOT NULL,
    estimated boolean NOT NULL,
    dollars double precision,
    data text NOT NULL
);
CREATE TABLE plans (
    plan text NOT NULL,
    "position" integer NOT NULL,
    result bigint NOT NULL
);
CREATE TABLE results (
    id bigint NOT NULL,
    job text NOT NULL,
    run text NOT NULL,
    task_id text NOT NULL,
    task_group text NOT NULL,
    repeat integer NOT NULL,
    status text DEFAULT ''::text NOT NULL,
    claimed boolean DEFAULT false NOT NULL,
    origin text DEFAULT ''::text NOT NULL,
    attempt bigint DEFAULT 0 NOT NULL,
    solution bytea,
    data text
);
ALTER TABLE results ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME results_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE runs (
    id text NOT NULL,
    suite text NOT NULL,
    variant text NOT NULL,
    model text NOT NULL,
    scaffold text NOT NULL,
    data text NOT NULL
);
CREATE TABLE schema_version (
    version integer NOT NULL
);
CREATE TABLE steps (
    result bigint NOT NULL,
    number integer NOT NULL,
    outcome text NOT NULL,
    data text NOT NULL
);
CREATE TABLE terms (
    plan text NOT NULL,
    data text NOT NULL
);
INSERT INTO bills VALUES ('47f898b38cf68162', 'sample', 0.0016745999999999998, 5642, 0);
INSERT INTO calls VALUES (1, 1798889158123387922, 0, 1, 900, 40, 100, 0, false, 0.000279, '{"started":"2027-01-02T11:25:58.134909095Z","model":"sample","url":"http://127.0.0.1:18471/v1","usage":{"input":900,"output":40,"cached":100,"dollars":0.000279},"attempts":1,"latency_ns":2299371}');
INSERT INTO calls VALUES (2, 1798889158195432161, 0, 1, 900, 40, 100, 0, false, 0.000279, '{"started":"2027-01-02T11:25:58.204439733Z","model":"sample","url":"http://127.0.0.1:18471/v1","usage":{"input":900,"output":40,"cached":100,"dollars":0.000279},"attempts":1,"latency_ns":1118990}');
INSERT INTO calls VALUES (2, 1798889158195432161, 1, 1, 901, 40, 100, 0, false, 0.00027929999999999996, '{"started":"2027-01-02T11:25:58.215165579Z","model":"sample","url":"http://127.0.0.1:18471/v1","usage":{"input":901,"output":40,"cached":100,"dollars":0.00027929999999999996},"attempts":1,"latency_ns":887835}');
INSERT INTO calls VALUES (3, 1798889158277365427, 0, 1, 900, 40, 100, 0, false, 0.000279, '{"started":"2027-01-02T11:25:58.291816372Z","model":"sample","url":"http://127.0.0.1:18471/v1","usage":{"input":900,"output":40,"cached":100,"dollars":0.000279},"attempts":1,"latency_ns":3166045}');
INSERT INTO calls VALUES (4, 1798889158330969939, 0, 1, 900, 40, 100, 0, false, 0.000279, '{"started":"2027-01-02T11:25:58.343414911Z","model":"sample","url":"http://127.0.0.1:18471/v1","usage":{"input":900,"output":40,"cached":100,"dollars":0.000279},"attempts":1,"latency_ns":8111254}');
INSERT INTO calls VALUES (4, 1798889158330969939, 1, 1, 901, 40, 100, 0, false, 0.00027929999999999996, '{"started":"2027-01-02T11:25:58.367984725Z","model":"sample","url":"http://127.0.0.1:18471/v1","usage":{"input":901,"output":40,"cached":100,"dollars":0.00027929999999999996},"attempts":1,"latency_ns":1243185}');
INSERT INTO plans VALUES ('47f898b38cf68162', 0, 1);
INSERT INTO plans VALUES ('47f898b38cf68162', 1, 2);
INSERT INTO plans VALUES ('47f898b38cf68162', 2, 3);
INSERT INTO plans VALUES ('47f898b38cf68162', 3, 4);
INSERT INTO results OVERRIDING SYSTEM VALUE VALUES (1, '09dcda8de36364c1ff428155f60d43f2', 'dd5c150648f0', '7', '', 0, 'resolved', true, '', 1798889158123387922, '\x6465662068616c766573286e293a0a2020202072657475726e205b6e202f20322c206e202f20325d', '{"job":{"suite":"","task_id":"","scaffold":"","repeat":0},"verdict":{"status":"resolved","tests":[{"name":"assert halves(10) == [5.0, 5.0]","passed":true},{"name":"assert halves(4) == [2.0, 2.0]","passed":true,"seen":true},{"name":"assert math.isclose(halves(3)[0], 1.5)","passed":true,"seen":true}]},"claimed":true,"solution":"","trajectory":{"version":1,"answer":"def halves(n):\n    return [n / 2, n / 2]","stop":"answer","system":"Solve the task in a single reply. You cannot run anything, and there is no second try.\nGive the whole solution in one ```python block.","steps":[],"usage":{"input":900,"output":40,"cached":100,"dollars":0.000279},"requests":1,"duration_ns":15162907},"usage":{"input":900,"output":40,"cached":100,"dollars":0.000279},"requests":1,"started":"2027-01-02T11:25:58.123387922Z","duration_ns":4143423,"executor":"rlimit"}');
INSERT INTO results OVERRIDING SYSTEM VALUE VALUES (2, '8065f61c1527b59f05ec6266db314aef', 'dd3c0366581f', '7', '', 0, 'resolved', true, '', 1798889158195432161, '\x6465662068616c766573286e293a0a2020202072657475726e205b6e202f20322c206e202f20325d0a', '{"job":{"suite":"","task_id":"","scaffold":"","repeat":0},"verdict":{"status":"resolved","tests":[{"name":"assert halves(10) == [5.0, 5.0]","passed":true},{"name":"assert halves(4) == [2.0, 2.0]","passed":true,"seen":true},{"name":"assert math.isclose(halves(3)[0], 1.5)","passed":true,"seen":true}]},"claimed":true,"solution":"","trajectory":{"version":1,"answer":"def halves(n):\n    return [n / 2, n / 2]\n","stop":"answer","system":"You solve a task by running Python, one step at a time. In each reply write a short thought and one code block, then stop:\n\nThought: what you will do next, and why.\n```python\nprint(2 + 2)\n```\n\nThe code runs in a sandbox, and what it prints comes back as an Observation. Never write an Observation yourself. Variables persist between steps.\n\nThese functions are already defined:\ndef run_tests(code: str, test_list: list[str] = None) -\u003e str:\n    \"\"\"Run the source in code, then the asserts in test_list (by default the task''s), in a fresh Python. Returns JSON text with \"success\" and \"output\".\"\"\"\ndef final_answer(answer: Any):\n    \"\"\"Give your answer and end the task.\"\"\"\n\nYour answer is a string that holds the complete Python source of the function, with its imports: final_answer(source). Defining the function is not yet an answer. Test the source first. Hidden tests will check it too, so solve the general problem. Tokens are scarce: think briefly, leave out docstrings, and keep the source in a variable if you can, rather than write it twice.","steps":[],"usage":{"input":1801,"output":80,"cached":200,"dollars":0.0005583},"requests":2,"duration_ns":39994522},"usage":{"input":1801,"output":80,"cached":200,"dollars":0.0005583},"requests":2,"started":"2027-01-02T11:25:58.195432161Z","duration_ns":35358725,"executor":"rlimit"}');
INSERT INTO results OVERRIDING SYSTEM VALUE VALUES (3, '4d0ec2af05b2b3506f53b095c8cf1927', 'dd5c150648f0', '8', '', 0, 'failed', true, '', 1798889158277365427, '\x64656620646f75626c65286e293a0a2020202072657475726e206e202a203320202320c3a9203c77726f6e673e', '{"job":{"suite":"","task_id":"","scaffold":"","repeat":0},"verdict":{"status":"failed","reason":"assert double(1) == 2 failed: got 3","kind":"wrong_result","tests":[{"name":"assert double(1) == 2","passed":false},{"name":"assert double(2) == 4","passed":false,"seen":true}],"log":"assert double(1) == 2 failed: got 3\nassert double(2) == 4 failed: got 6"},"claimed":true,"solution":"","trajectory":{"version":1,"answer":"def double(n):\n    return n * 3  # é \u003cwrong\u003e","stop":"answer","system":"Solve the task in a single reply. You cannot run anything, and there is no second try.\nGive the whole solution in one ```python block.","steps":[],"usage":{"input":900,"output":40,"cached":100,"dollars":0.000279},"requests":1,"duration_ns":8954562},"usage":{"input":900,"output":40,"cached":100,"dollars":0.000279},"requests":1,"started":"2027-01-02T11:25:58.277365427Z","duration_ns":3306044,"executor":"rlimit"}');
INSERT INTO results OVERRIDING SYSTEM VALUE VALUES (4, '2c64917c8d3799621e9d7c9266fdb76d', 'dd3c0366581f', '8', '', 0, 'failed', true, '', 1798889158330969939, '\x64656620646f75626c65286e293a0a2020202072657475726e206e202a203320202320c3a9203c77726f6e673e0a', '{"job":{"suite":"","task_id":"","scaffold":"","repeat":0},"verdict":{"status":"failed","reason":"assert double(1) == 2 failed: got 3","kind":"wrong_result","tests":[{"name":"assert double(1) == 2","passed":false},{"name":"assert double(2) == 4","passed":false,"seen":true}],"log":"assert double(1) == 2 failed: got 3\nassert double(2) == 4 failed: got 6"},"claimed":true,"solution":"","trajectory":{"version":1,"answer":"def double(n):\n    return n * 3  # é \u003cwrong\u003e\n","stop":"answer","system":"You solve a task by running Python, one step at a time. In each reply write a short thought and one code block, then stop:\n\nThought: what you will do next, and why.\n```python\nprint(2 + 2)\n```\n\nThe code runs in a sandbox, and what it prints comes back as an Observation. Never write an Observation yourself. Variables persist between steps.\n\nThese functions are already defined:\ndef run_tests(code: str, test_list: list[str] = None) -\u003e str:\n    \"\"\"Run the source in code, then the asserts in test_list (by default the task''s), in a fresh Python. Returns JSON text with \"success\" and \"output\".\"\"\"\ndef final_answer(answer: Any):\n    \"\"\"Give your answer and end the task.\"\"\"\n\nYour answer is a string that holds the complete Python source of the function, with its imports: final_answer(source). Defining the function is not yet an answer. Test the source first. Hidden tests will check it too, so solve the general problem. Tokens are scarce: think briefly, leave out docstrings, and keep the source in a variable if you can, rather than write it twice.","steps":[],"usage":{"input":1801,"output":80,"cached":200,"dollars":0.0005583},"requests":2,"duration_ns":74871688},"usage":{"input":1801,"output":80,"cached":200,"dollars":0.0005583},"requests":2,"started":"2027-01-02T11:25:58.330969939Z","duration_ns":67505034,"executor":"rlimit"}');
INSERT INTO runs VALUES ('dd5c150648f0', 'mbpp', 'tasks', 'sample', 'oneshot', '{"suite":"mbpp","variant":"tasks","suite_version":"6c3b30f4","data_hash":"5a8b795b0d29d495","task_id":"","model":"sample","scaffold":"oneshot","scaffold_version":"8294242d","repeat":0,"settings":{"limits":{"steps":10,"input_tokens":6000,"output_tokens":1500,"time_ns":120000000000,"observation_bytes":1500},"labels":{"executor":"rlimit","team":"a"}}}');
INSERT INTO runs VALUES ('dd3c0366581f', 'mbpp', 'tasks', 'sample', 'codeact', '{"suite":"mbpp","variant":"tasks","suite_version":"6c3b30f4","data_hash":"5a8b795b0d29d495","task_id":"","model":"sample","scaffold":"codeact","scaffold_version":"fd73ab57","repeat":0,"settings":{"limits":{"steps":10,"input_tokens":6000,"output_tokens":1500,"time_ns":120000000000,"observation_bytes":1500},"labels":{"executor":"rlimit","team":"a"}}}');
INSERT INTO schema_version VALUES (1);
INSERT INTO steps VALUES (1, 1, 'answered', '{"number":1,"started":"2027-01-02T11:25:58.128649033Z","prompt":"Write a function that splits a number into two halves.\nSignature: def halves(n):\nTests:\nassert halves(4) == [2.0, 2.0]\nassert math.isclose(halves(3)[0], 1.5)","reply":{"message":{"role":"assistant","text":"Let me try.\n```python\ndef halves(n):\n    return [n / 2, n / 2]\n\n```"},"finish":"stop","usage":{"input":900,"output":40,"cached":100,"dollars":0.000279},"model":"sample","url":"http://127.0.0.1:18471/v1","attempts":1,"latency_ns":2296197},"action":{"thought":"Let me try.","calls":[{"name":"final_answer","args":{"answer":"def halves(n):\n    return [n / 2, n / 2]"}}]},"tools":[{"name":"final_answer","args":{"answer":"def halves(n):\n    return [n / 2, n / 2]"}}],"outcome":"answered","duration_ns":78958}');
INSERT INTO steps VALUES (2, 1, 'ok', '{"number":1,"started":"2027-01-02T11:25:58.204102089Z","prompt":"Write a function that splits a number into two halves.\nSignature: def halves(n):\nTests:\nassert halves(4) == [2.0, 2.0]\nassert math.isclose(halves(3)[0], 1.5)","reply":{"message":{"role":"assistant","text":"Let me try.\n```python\nprint(\"café ✓\", 6 * 7)\n```"},"finish":"stop","usage":{"input":900,"output":40,"cached":100,"dollars":0.000279},"model":"sample","url":"http://127.0.0.1:18471/v1","attempts":1,"latency_ns":1115605},"action":{"thought":"Let me try.","code":"print(\"café ✓\", 6 * 7)"},"output":"café ✓ 42","outcome":"ok","duration_ns":5638034,"sandbox":"re4s6ik4rvedlbhshd7s"}');
INSERT INTO steps VALUES (2, 2, 'answered', '{"number":2,"started":"2027-01-02T11:25:58.213141509Z","reply":{"message":{"role":"assistant","text":"Let me try.\n```python\nfinal_answer(''def halves(n):\\n    return [n / 2, n / 2]\\n'')\n```"},"finish":"stop","usage":{"input":901,"output":40,"cached":100,"dollars":0.00027929999999999996},"model":"sample","url":"http://127.0.0.1:18471/v1","attempts":1,"latency_ns":885352},"action":{"thought":"Let me try.","code":"final_answer(''def halves(n):\\n    return [n / 2, n / 2]\\n'')"},"tools":[{"name":"final_answer","args":{"answer":"def halves(n):\n    return [n / 2, n / 2]\n"}}],"outcome":"answered","duration_ns":27545476,"sandbox":"re4s6ik4rvedlbhshd7s"}');
INSERT INTO steps VALUES (3, 1, 'answered', '{"number":1,"started":"2027-01-02T11:25:58.291429775Z","prompt":"Write a function that doubles a number.\nSignature: def double(n):\nTests:\nassert double(2) == 4","reply":{"message":{"role":"assistant","text":"Let me try.\n```python\ndef double(n):\n    return n * 3  # é \u003cwrong\u003e\n\n```"},"finish":"stop","usage":{"input":900,"output":40,"cached":100,"dollars":0.000279},"model":"sample","url":"http://127.0.0.1:18471/v1","attempts":1,"latency_ns":3161808},"action":{"thought":"Let me try.","calls":[{"name":"final_answer","args":{"answer":"def double(n):\n    return n * 3  # é \u003cwrong\u003e"}}]},"tools":[{"name":"final_answer","args":{"answer":"def double(n):\n    return n * 3  # é \u003cwrong\u003e"}}],"outcome":"answered","duration_ns":37186}');
INSERT INTO steps VALUES (4, 1, 'ok', '{"number":1,"started":"2027-01-02T11:25:58.34056683Z","prompt":"Write a function that doubles a number.\nSignature: def double(n):\nTests:\nassert double(2) == 4","reply":{"message":{"role":"assistant","text":"Let me try.\n```python\nprint(\"café ✓\", 6 * 7)\n```"},"finish":"stop","usage":{"input":900,"output":40,"cached":100,"dollars":0.000279},"model":"sample","url":"http://127.0.0.1:18471/v1","attempts":1,"latency_ns":8105876},"action":{"thought":"Let me try.","code":"print(\"café ✓\", 6 * 7)"},"output":"café ✓ 42","outcome":"ok","duration_ns":14385407,"sandbox":"l66apcqonxieklzu2xuq"}');
INSERT INTO steps VALUES (4, 2, 'answered', '{"number":2,"started":"2027-01-02T11:25:58.367213484Z","reply":{"message":{"role":"assistant","text":"Let me try.\n```python\nfinal_answer(''def double(n):\\n    return n * 3  # é \u003cwrong\u003e\\n'')\n```"},"finish":"stop","usage":{"input":901,"output":40,"cached":100,"dollars":0.00027929999999999996},"model":"sample","url":"http://127.0.0.1:18471/v1","attempts":1,"latency_ns":1238538},"action":{"thought":"Let me try.","code":"final_answer(''def double(n):\\n    return n * 3  # é \u003cwrong\u003e\\n'')"},"tools":[{"name":"final_answer","args":{"answer":"def double(n):\n    return n * 3  # \u00e9 \u003cwrong\u003e\n"}}],"outcome":"answered","duration_ns":43491400,"sandbox":"l66apcqonxieklzu2xuq"}');
SELECT pg_catalog.setval('results_id_seq', 4, true);
ALTER TABLE ONLY bills
    ADD CONSTRAINT bills_pkey PRIMARY KEY (plan, model);
ALTER TABLE ONLY calls
    ADD CONSTRAINT calls_pkey PRIMARY KEY (result, attempt, number);
ALTER TABLE ONLY plans
    ADD CONSTRAINT plans_pkey PRIMARY KEY (plan, "position");
ALTER TABLE ONLY results
    ADD CONSTRAINT results_job_key UNIQUE (job);
ALTER TABLE ONLY results
    ADD CONSTRAINT results_pkey PRIMARY KEY (id);
ALTER TABLE ONLY runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY steps
    ADD CONSTRAINT steps_pkey PRIMARY KEY (result, number);
ALTER TABLE ONLY terms
    ADD CONSTRAINT terms_pkey PRIMARY KEY (plan);
CREATE INDEX plans_result ON plans USING btree (result, plan);
CREATE INDEX results_run ON results USING btree (run);
ALTER TABLE ONLY calls
    ADD CONSTRAINT calls_result_fkey FOREIGN KEY (result) REFERENCES results(id) ON DELETE CASCADE;
ALTER TABLE ONLY plans
    ADD CONSTRAINT plans_result_fkey FOREIGN KEY (result) REFERENCES results(id) ON DELETE CASCADE;
ALTER TABLE ONLY results
    ADD CONSTRAINT results_run_fkey FOREIGN KEY (run) REFERENCES runs(id);
ALTER TABLE ONLY steps
    ADD CONSTRAINT steps_result_fkey FOREIGN KEY (result) REFERENCES results(id) ON DELETE CASCADE;
