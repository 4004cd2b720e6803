-- Each data column is the JSON of the type in rows.go that the table is named after.
-- No id is used twice, so that a bookmark never shows something else.
CREATE TABLE repos (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  source TEXT NOT NULL UNIQUE,
  data TEXT -- NULL once it is removed; importing it again gives it its jobs back
);

CREATE TABLE jobs (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  repo INTEGER NOT NULL, -- 0 for a project; a job outlasts its repository
  active INTEGER NOT NULL,
  data TEXT NOT NULL
);
CREATE INDEX jobs_of_repo ON jobs (repo, id);
CREATE INDEX jobs_active ON jobs (id) WHERE active;

CREATE TABLE tasks (job INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE, data TEXT NOT NULL);

CREATE TABLE rounds (
  job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
  number INTEGER NOT NULL,
  data TEXT NOT NULL,
  PRIMARY KEY (job, number)
);

CREATE TABLE events (
  job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
  number INTEGER NOT NULL,
  data TEXT NOT NULL,
  PRIMARY KEY (job, number)
);

-- What was spent on each day of the server's calendar, also by jobs that have been deleted.
CREATE TABLE days (day TEXT PRIMARY KEY, dollars REAL NOT NULL, unpriced INTEGER NOT NULL);

-- The hashes of the cookies that were given out, and when each ends, in Unix time.
CREATE TABLE logins (hash TEXT PRIMARY KEY, expires INTEGER NOT NULL);
