package state

import (
	"database/sql"
	"errors"
	"time"
)

// AddRepo stores a repository unless its source is there already, and returns the one that is stored.
func (db *DB) AddRepo(r Repo) (Repo, error) {
	err := db.write(func(tx *sql.Tx) error {
		_, err := put(tx, r, "INSERT INTO repos (source, data) VALUES (?, ?) ON CONFLICT DO UPDATE SET data = COALESCE(data, excluded.data)", r.Source)
		return err
	})
	if err != nil {
		return r, err
	}
	return get[Repo](db, "SELECT id, data FROM repos WHERE source = ?", r.Source)
}

// SaveRepo stores the changes to a repository.
func (db *DB) SaveRepo(r Repo) error {
	return db.write(func(tx *sql.Tx) error {
		_, err := put(tx, r, "UPDATE repos SET data = ?2 WHERE id = ?1", r.ID)
		return err
	})
}

// Repo returns one repository.
func (db *DB) Repo(id int64) (Repo, error) {
	return get[Repo](db, "SELECT id, data FROM repos WHERE id = ? AND data NOT NULL", id)
}

// Repos returns them all, the newest first.
func (db *DB) Repos() ([]Repo, error) {
	return list[Repo](db, "SELECT id, data FROM repos WHERE data NOT NULL ORDER BY id DESC")
}

// DeleteRepo forgets a repository, but not its jobs.
func (db *DB) DeleteRepo(id int64) error {
	_, err := db.sql.Exec("UPDATE repos SET data = NULL WHERE id = ?", id)
	return err
}

// AddJob stores a new job, and sets its ID.
func (db *DB) AddJob(j *Job, task Task) error {
	return db.write(func(tx *sql.Tx) (err error) {
		j.ID, err = put(tx, j, "INSERT INTO jobs (repo, active, data) VALUES (?, ?, ?)", j.Repo, j.Status.Active())
		if err == nil {
			_, err = put(tx, task, "INSERT INTO tasks VALUES (?, ?)", j.ID)
		}
		return err
	})
}

// A Change is a job as it is now, and what else is new of it.
type Change struct {
	Job    Job
	Round  *Round
	Events []Event
	Spent  Spending // it counts for today
}

// Save stores all of a change or none of it, so that a step never lacks its patch or its cost.
func (db *DB) Save(c Change) error {
	return db.write(func(tx *sql.Tx) error {
		_, err := put(tx, c.Job, "UPDATE jobs SET active = ?2, data = ?3 WHERE id = ?1", c.Job.ID, c.Job.Status.Active())
		if err == nil && c.Round != nil {
			_, err = put(tx, c.Round, "INSERT OR REPLACE INTO rounds VALUES (?, ?, ?)", c.Job.ID, c.Round.Number)
		}
		for _, e := range c.Events {
			if err == nil {
				_, err = put(tx, e, "INSERT INTO events VALUES (?, ?, ?)", c.Job.ID, e.Number)
			}
		}
		if err == nil && c.Spent != (Spending{}) {
			_, err = tx.Exec(`INSERT INTO days VALUES (?, ?, ?) ON CONFLICT DO
				UPDATE SET dollars = dollars + excluded.dollars, unpriced = unpriced + excluded.unpriced`, today(), c.Spent.Dollars, c.Spent.Unpriced)
		}
		return err
	})
}

// Job returns one job.
func (db *DB) Job(id int64) (Job, error) {
	return get[Job](db, "SELECT id, data FROM jobs WHERE id = ?", id)
}

// Jobs returns at most n jobs whose IDs are below before, the newest first. They are those
// of one repository, unless repo is 0.
func (db *DB) Jobs(repo, before int64, n int) ([]Job, error) {
	if repo == 0 {
		return list[Job](db, "SELECT id, data FROM jobs WHERE id < ? ORDER BY id DESC LIMIT ?", before, n)
	}
	return list[Job](db, "SELECT id, data FROM jobs WHERE repo = ? AND id < ? ORDER BY id DESC LIMIT ?", repo, before, n)
}

// ActiveJobs returns those that are stored as queued or running.
func (db *DB) ActiveJobs() ([]Job, error) {
	return list[Job](db, "SELECT id, data FROM jobs WHERE active")
}

// DeleteJob removes a job with all that belongs to it.
func (db *DB) DeleteJob(id int64) error {
	_, err := db.sql.Exec("DELETE FROM jobs WHERE id = ?", id)
	return err
}

// Task returns what a job was given.
func (db *DB) Task(job int64) (Task, error) {
	return get[Task](db, "SELECT job, data FROM tasks WHERE job = ?", job)
}

// Round returns one round of a job.
func (db *DB) Round(job int64, number int) (Round, error) {
	return get[Round](db, "SELECT number, data FROM rounds WHERE job = ? AND number = ?", job, number)
}

// Events returns those of a job from first to last, in order.
func (db *DB) Events(job int64, first, last int) ([]Event, error) {
	return list[Event](db, "SELECT number, data FROM events WHERE job = ? AND number BETWEEN ? AND ? ORDER BY number", job, first, last)
}

func today() string { return time.Now().Format(time.DateOnly) }

// Today returns what has been spent since midnight.
func (db *DB) Today() (s Spending, err error) {
	err = db.sql.QueryRow("SELECT dollars, unpriced FROM days WHERE day = ?", today()).Scan(&s.Dollars, &s.Unpriced)
	if errors.Is(err, sql.ErrNoRows) {
		return Spending{}, nil
	}
	return s, err
}

// AddLogin records the hash of a cookie until it expires, and forgets those that have.
func (db *DB) AddLogin(hash string, expires time.Time) error {
	_, err := db.sql.Exec("DELETE FROM logins WHERE expires < ?3; INSERT OR REPLACE INTO logins VALUES (?1, ?2)", hash, expires.Unix(), time.Now().Unix())
	return err
}

// HasLogin reports whether the cookie with that hash is still good.
func (db *DB) HasLogin(hash string) (ok bool, err error) {
	err = db.sql.QueryRow("SELECT EXISTS (SELECT * FROM logins WHERE hash = ? AND expires >= ?)", hash, time.Now().Unix()).Scan(&ok)
	return ok, err
}
