-- A run is one configuration: suite, model, scaffold and settings.
CREATE TABLE runs (
    id       TEXT PRIMARY KEY,
    suite    TEXT NOT NULL,
    variant  TEXT NOT NULL,
    model    TEXT NOT NULL,
    scaffold TEXT NOT NULL,
    data     TEXT NOT NULL -- bench.Job as JSON, without task and repeat
);

-- One row for each job. The status is empty until the job has run.
CREATE TABLE results (
    id         {serial},
    job        TEXT NOT NULL UNIQUE,
    run        TEXT NOT NULL REFERENCES runs,
    task_id    TEXT NOT NULL,
    task_group TEXT NOT NULL,
    repeat     INTEGER NOT NULL,
    status     TEXT NOT NULL DEFAULT '',
    claimed    BOOLEAN NOT NULL DEFAULT FALSE,
    origin     TEXT NOT NULL DEFAULT '',
    attempt    BIGINT NOT NULL DEFAULT 0, -- its start, in Unix nanoseconds
    solution   {bytes},
    data       TEXT -- bench.Result as JSON, without job, solution, steps and calls
);
CREATE INDEX results_run ON results (run);

CREATE TABLE steps (
    result  BIGINT NOT NULL REFERENCES results ON DELETE CASCADE,
    number  INTEGER NOT NULL,
    outcome TEXT NOT NULL,
    data    TEXT NOT NULL, -- agent.Step as JSON
    PRIMARY KEY (result, number)
);

-- Every model call of every attempt. Rows are only ever added.
CREATE TABLE calls (
    result           BIGINT NOT NULL REFERENCES results ON DELETE CASCADE,
    attempt          BIGINT NOT NULL,
    number           INTEGER NOT NULL,
    requests         INTEGER NOT NULL,
    input_tokens     BIGINT NOT NULL,
    output_tokens    BIGINT NOT NULL,
    cached_tokens    BIGINT NOT NULL,
    reasoning_tokens BIGINT NOT NULL,
    estimated        BOOLEAN NOT NULL,
    dollars          DOUBLE PRECISION, -- NULL when unknown
    data             TEXT NOT NULL,    -- bench.Call as JSON
    PRIMARY KEY (result, attempt, number)
);

-- The jobs of each experiment, and its running bill.
CREATE TABLE plans (
    plan     TEXT NOT NULL,
    position INTEGER NOT NULL,
    result   BIGINT NOT NULL REFERENCES results ON DELETE CASCADE,
    PRIMARY KEY (plan, position)
);

CREATE INDEX plans_result ON plans (result, plan);

CREATE TABLE bills (
    plan     TEXT NOT NULL,
    model    TEXT NOT NULL,
    dollars  DOUBLE PRECISION NOT NULL,
    priced   BIGINT NOT NULL,
    unpriced BIGINT NOT NULL,
    PRIMARY KEY (plan, model)
);

-- What the workers of an experiment need to know besides its jobs.
CREATE TABLE terms (
    plan TEXT PRIMARY KEY,
    data TEXT NOT NULL
);
