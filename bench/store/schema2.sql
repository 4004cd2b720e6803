-- Who is working on a job. A row that has expired means nothing.
CREATE TABLE leases (
    job     TEXT PRIMARY KEY,
    holder  TEXT NOT NULL,
    expires DOUBLE PRECISION NOT NULL -- in Unix seconds, by the database's clock
);
