-- A job with a task hash belongs to its run whatever the suite's other tasks are,
-- so both hashes are the row's. Without one, the data hash is the run's.
ALTER TABLE results ADD COLUMN task_hash TEXT NOT NULL DEFAULT '';
ALTER TABLE results ADD COLUMN data_hash TEXT NOT NULL DEFAULT '';
-- The run has since been planned with another version of the task.
ALTER TABLE results ADD COLUMN outdated BOOLEAN NOT NULL DEFAULT FALSE;
