-- A database of version 4, as bench wrote it with a scripted model.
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
CREATE TABLE images (
    hash text NOT NULL,
    data bytea NOT NULL
);
CREATE TABLE leases (
    job text NOT NULL,
    holder text NOT NULL,
    expires double precision NOT NULL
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
    data text,
    task_hash text DEFAULT ''::text NOT NULL,
    data_hash text DEFAULT ''::text NOT NULL,
    outdated boolean DEFAULT false NOT NULL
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
CREATE TABLE step_images (
    result bigint NOT NULL,
    step integer NOT NULL,
    "position" integer NOT NULL,
    prompt boolean NOT NULL,
    name bytea NOT NULL,
    hash text NOT NULL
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
INSERT INTO bills VALUES ('c5078c27e480e61c', 'sample', 0.0013962, 4704, 0);
INSERT INTO calls VALUES (1, 1798889221813690403, 0, 1, 900, 40, 100, 0, false, 0.000279, '{"started":"2027-01-02T11:27:01.822928695Z","model":"sample","url":"http://127.0.0.1:18471/v1","usage":{"input":900,"output":40,"cached":100,"dollars":0.000279,"priced_by":"file"},"attempts":1,"latency_ns":4277182}');
INSERT INTO calls VALUES (1, 1798889221813690403, 1, 1, 901, 40, 100, 0, false, 0.00027929999999999996, '{"started":"2027-01-02T11:27:01.835627995Z","model":"sample","url":"http://127.0.0.1:18471/v1","usage":{"input":901,"output":40,"cached":100,"dollars":0.00027929999999999996,"priced_by":"file"},"attempts":1,"latency_ns":2082628}');
INSERT INTO calls VALUES (2, 1798889222014359584, 0, 1, 900, 40, 100, 0, false, 0.000279, '{"started":"2027-01-02T11:27:02.020898942Z","model":"sample","url":"http://127.0.0.1:18471/v1","usage":{"input":900,"output":40,"cached":100,"dollars":0.000279,"priced_by":"file"},"attempts":1,"latency_ns":2620070}');
INSERT INTO calls VALUES (2, 1798889222014359584, 1, 1, 901, 40, 100, 0, false, 0.00027929999999999996, '{"started":"2027-01-02T11:27:02.030138209Z","model":"sample","url":"http://127.0.0.1:18471/v1","usage":{"input":901,"output":40,"cached":100,"dollars":0.00027929999999999996,"priced_by":"file"},"attempts":1,"latency_ns":1394291}');
INSERT INTO calls VALUES (2, 1798889222014359584, 2, 1, 902, 40, 100, 0, false, 0.0002796, '{"started":"2027-01-02T11:27:02.064495099Z","model":"sample","url":"http://127.0.0.1:18471/v1","usage":{"input":902,"output":40,"cached":100,"dollars":0.0002796,"priced_by":"file"},"attempts":1,"latency_ns":2990462}');
INSERT INTO plans VALUES ('c5078c27e480e61c', 0, 1);
INSERT INTO plans VALUES ('c5078c27e480e61c', 1, 2);
INSERT INTO results OVERRIDING SYSTEM VALUE VALUES (1, '7e1516e2985503afb7f0fafd97fe5dc3', 'eadf71ad754a', '7', '', 0, 'resolved', true, '', 1798889221813690403, '\x6465662068616c766573286e293a0a2020202072657475726e205b6e202f20322c206e202f20325d0a', '{"job":{"suite":"","task_id":"","scaffold":"","repeat":0},"verdict":{"status":"resolved","tests":[{"name":"assert halves(10) == [5.0, 5.0]","passed":true},{"name":"assert halves(4) == [2.0, 2.0]","passed":true,"seen":true},{"name":"assert math.isclose(halves(3)[0], 1.5)","passed":true,"seen":true}]},"claimed":true,"solution":"","trajectory":{"version":1,"answer":"def halves(n):\n    return [n / 2, n / 2]\n","stop":"answer","system":"Solve it, and give the source to final_answer in a Python block.","usage":{"input":1801,"output":80,"cached":200,"dollars":0.0005583,"priced_by":"file"},"requests":2,"duration_ns":137034641,"steps":[]},"usage":{"input":1801,"output":80,"cached":200,"dollars":0.0005583,"priced_by":"file"},"requests":2,"started":"2027-01-02T11:27:01.813690403Z","duration_ns":135258356,"executor":"rlimit"}', '2ead74cd27e08a12', '5a8b795b0d29d495', false);
INSERT INTO results OVERRIDING SYSTEM VALUE VALUES (2, 'a84adaa6f4d24811a2a019e9322d48ef', 'eadf71ad754a', '8', '', 0, 'failed', true, '', 1798889222014359584, '\x64656620646f75626c65286e293a0a2020202072657475726e206e202a203320202320c3a9203c77726f6e673e0a', '{"job":{"suite":"","task_id":"","scaffold":"","repeat":0},"verdict":{"status":"failed","reason":"assert double(1) == 2 failed: got 3","kind":"wrong_result","tests":[{"name":"assert double(1) == 2","passed":false},{"name":"assert double(2) == 4","passed":false,"seen":true}],"log":"assert double(1) == 2 failed: got 3\nassert double(2) == 4 failed: got 6"},"claimed":true,"solution":"","trajectory":{"version":1,"answer":"def double(n):\n    return n * 3  # é \u003cwrong\u003e\n","stop":"answer","system":"Solve it, and give the source to final_answer in a Python block.","usage":{"input":2703,"output":120,"cached":300,"dollars":0.0008378999999999999,"priced_by":"file"},"requests":3,"duration_ns":89592986,"steps":[]},"usage":{"input":2703,"output":120,"cached":300,"dollars":0.0008378999999999999,"priced_by":"file"},"requests":3,"started":"2027-01-02T11:27:02.014359584Z","duration_ns":86868199,"executor":"rlimit"}', 'f01c7c6e8a7084e2', '5a8b795b0d29d495', false);
INSERT INTO runs VALUES ('eadf71ad754a', 'mbpp', 'tasks', 'sample', 'codeact', '{"suite":"mbpp","variant":"tasks","suite_version":"cc14ece2+1","task_id":"","model":"sample","endpoint":"http://127.0.0.1:18471/v1","scaffold":"codeact","scaffold_version":"17445e9b","repeat":0,"settings":{"limits":{"steps":10,"input_tokens":100000,"output_tokens":32000,"time_ns":900000000000,"reply_tokens":16000},"prompt":"Solve it, and give the source to final_answer in a Python block.\n","labels":{"executor":"rlimit"}}}');
INSERT INTO schema_version VALUES (4);
INSERT INTO steps VALUES (1, 1, 'ok', '{"number":1,"started":"2027-01-02T11:27:01.822586489Z","prompt":"Write a function that splits a number into two halves.\nSignature: def halves(n):\nTests:\nassert halves(4) == [2.0, 2.0]\nassert math.isclose(halves(3)[0], 1.5)\n\nDefine it, and end the same block with print(run_tests(halves)). Once the tests pass, run final_answer(halves).","reply":{"message":{"role":"assistant","text":"Let me try.\n```python\nprint(\"café ✓\", 6 * 7)\n```"},"finish":"stop","usage":{"input":900,"output":40,"cached":100,"dollars":0.000279,"priced_by":"file"},"model":"sample","url":"http://127.0.0.1:18471/v1","attempts":1,"latency_ns":4158466},"action":{"thought":"Let me try.","code":"print(\"café ✓\", 6 * 7)"},"output":"café ✓ 42","outcome":"ok","duration_ns":7206184,"sandbox":"qhbk4lkjbwdwhgmojmcp"}');
INSERT INTO steps VALUES (1, 2, 'answered', '{"number":2,"started":"2027-01-02T11:27:01.835376129Z","reply":{"message":{"role":"assistant","text":"Let me try.\n```python\nfinal_answer(''def halves(n):\\n    return [n / 2, n / 2]\\n'')\n```"},"finish":"stop","usage":{"input":901,"output":40,"cached":100,"dollars":0.00027929999999999996,"priced_by":"file"},"model":"sample","url":"http://127.0.0.1:18471/v1","attempts":1,"latency_ns":2052864},"action":{"thought":"Let me try.","code":"final_answer(''def halves(n):\\n    return [n / 2, n / 2]\\n'')"},"tools":[{"id":"call_6d9d8ff31ce645f7671f3a0021ba680b","name":"final_answer","args":{"answer":"def halves(n):\n    return [n / 2, n / 2]\n"}}],"outcome":"answered","duration_ns":121419134,"sandbox":"qhbk4lkjbwdwhgmojmcp"}');
INSERT INTO steps VALUES (2, 1, 'ok', '{"number":1,"started":"2027-01-02T11:27:02.020639315Z","prompt":"Write a function that doubles a number.\nSignature: def double(n):\nTests:\nassert double(2) == 4\n\nDefine it, and end the same block with print(run_tests(double)). Once the tests pass, run final_answer(double).","reply":{"message":{"role":"assistant","text":"Let me try.\n```python\nprint(\"café ✓\", 6 * 7)\n```"},"finish":"stop","usage":{"input":900,"output":40,"cached":100,"dollars":0.000279,"priced_by":"file"},"model":"sample","url":"http://127.0.0.1:18471/v1","attempts":1,"latency_ns":2563285},"action":{"thought":"Let me try.","code":"print(\"café ✓\", 6 * 7)"},"output":"café ✓ 42","outcome":"ok","duration_ns":5970139,"sandbox":"7ueak3pbodbi3rslwdtm"}');
INSERT INTO steps VALUES (2, 2, 'refused', '{"number":2,"started":"2027-01-02T11:27:02.029919844Z","reply":{"message":{"role":"assistant","text":"Let me try.\n```python\nfinal_answer(''def double(n):\\n    return n * 3  # é \u003cwrong\u003e\\n'')\n```"},"finish":"stop","usage":{"input":901,"output":40,"cached":100,"dollars":0.00027929999999999996,"priced_by":"file"},"model":"sample","url":"http://127.0.0.1:18471/v1","attempts":1,"latency_ns":1350966},"action":{"thought":"Let me try.","code":"final_answer(''def double(n):\\n    return n * 3  # é \u003cwrong\u003e\\n'')"},"notes":["Your answer was not accepted: 0 of 1 tests passed\nassert double(2) == 4 failed: got 6"],"tools":[{"id":"call_f512cc9941b495232803d1fdc8547123","name":"final_answer","args":{"answer":"def double(n):\n    return n * 3  # \u00e9 \u003cwrong\u003e\n"}}],"outcome":"refused","duration_ns":31652463,"sandbox":"7ueak3pbodbi3rslwdtm"}');
INSERT INTO steps VALUES (2, 3, 'answered', '{"number":3,"started":"2027-01-02T11:27:02.063927392Z","reply":{"message":{"role":"assistant","text":"Let me try.\n```python\nfinal_answer(''def double(n):\\n    return n * 3  # é \u003cwrong\u003e\\n'')\n```"},"finish":"stop","usage":{"input":902,"output":40,"cached":100,"dollars":0.0002796,"priced_by":"file"},"model":"sample","url":"http://127.0.0.1:18471/v1","attempts":1,"latency_ns":2967779},"action":{"thought":"Let me try.","code":"final_answer(''def double(n):\\n    return n * 3  # é \u003cwrong\u003e\\n'')"},"tools":[{"id":"call_d46d8a2e16b602edc0da6a3bf15fc518","name":"final_answer","args":{"answer":"def double(n):\n    return n * 3  # \u00e9 \u003cwrong\u003e\n"}}],"outcome":"answered","duration_ns":41942880,"sandbox":"7ueak3pbodbi3rslwdtm"}');
SELECT pg_catalog.setval('results_id_seq', 2, true);
ALTER TABLE ONLY bills
    ADD CONSTRAINT bills_pkey PRIMARY KEY (plan, model);
ALTER TABLE ONLY calls
    ADD CONSTRAINT calls_pkey PRIMARY KEY (result, attempt, number);
ALTER TABLE ONLY images
    ADD CONSTRAINT images_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY leases
    ADD CONSTRAINT leases_pkey PRIMARY KEY (job);
ALTER TABLE ONLY plans
    ADD CONSTRAINT plans_pkey PRIMARY KEY (plan, "position");
ALTER TABLE ONLY results
    ADD CONSTRAINT results_job_key UNIQUE (job);
ALTER TABLE ONLY results
    ADD CONSTRAINT results_pkey PRIMARY KEY (id);
ALTER TABLE ONLY runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY step_images
    ADD CONSTRAINT step_images_pkey PRIMARY KEY (result, step, "position");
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
ALTER TABLE ONLY step_images
    ADD CONSTRAINT step_images_hash_fkey FOREIGN KEY (hash) REFERENCES images(hash);
ALTER TABLE ONLY step_images
    ADD CONSTRAINT step_images_result_fkey FOREIGN KEY (result) REFERENCES results(id) ON DELETE CASCADE;
ALTER TABLE ONLY steps
    ADD CONSTRAINT steps_result_fkey FOREIGN KEY (result) REFERENCES results(id) ON DELETE CASCADE;
