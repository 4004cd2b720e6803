// Package state keeps a workspace in SQLite: its repositories, its jobs with their rounds
// and events, what each day has cost, and who has signed in.
package state

import (
	"context"
	"database/sql"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/agentsmith/agentsmith/bench/internal/sqlitefile"
)

//go:embed schema1.sql
var schema1 string

const (
	version = 1
	// application marks the file as a workspace's. It spells "smws".
	application = 0x736d7773
)

// ErrNotFound is the error for a row that is not there.
var ErrNotFound = errors.New("not found")

// A DB is an open workspace. It is safe for concurrent use, by one process. Its methods
// take no context, since each is brief and none may be given up halfway.
type DB struct{ sql *sql.DB }

// Open opens the file at path, or makes it. One of a later release is refused untouched.
func Open(path string) (*DB, error) {
	conn, err := sqlitefile.Open(path)
	if err != nil {
		return nil, err
	}
	db := &DB{conn}
	if err := db.prepare(); err != nil {
		conn.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return db, nil
}

func (db *DB) prepare() error {
	var owner, found, tables int
	err := db.sql.QueryRow("SELECT *, (SELECT COUNT(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version").Scan(&owner, &found, &tables)
	switch {
	case err != nil:
		return err
	case tables > 0 && owner != application:
		return errors.New("the database is not that of a workspace")
	case found > version:
		return fmt.Errorf("the workspace has version %d and this release reads up to %d: upgrade", found, version)
	case tables > 0:
		return nil
	}
	if _, err := db.sql.Exec("PRAGMA journal_mode = WAL"); err != nil {
		return err
	}
	return db.write(func(tx *sql.Tx) error {
		_, err := tx.Exec(fmt.Sprintf("%s PRAGMA application_id = %d; PRAGMA user_version = %d", schema1, application, version))
		return err
	})
}

// Close closes the file.
func (db *DB) Close() error { return db.sql.Close() }

// write does all of f or none of it.
func (db *DB) write(f func(*sql.Tx) error) error {
	tx, err := db.sql.BeginTx(context.Background(), nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it fails after a commit
	if err := f(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// put runs a statement whose last argument is row as JSON, and returns the id of what it has added.
func put(tx *sql.Tx, row any, statement string, args ...any) (int64, error) {
	data, err := json.Marshal(row)
	if err != nil {
		return 0, err
	}
	result, err := tx.Exec(statement, append(args, string(data))...)
	if err != nil {
		return 0, err
	}
	return result.LastInsertId()
}

// A keyed row has a key beside its JSON.
type keyed interface{ setKey(int64) }

func (r *Repo) setKey(id int64) { r.ID = id }
func (j *Job) setKey(id int64)  { j.ID = id }
func (e *Event) setKey(n int64) { e.Number = int(n) }

// list returns the rows of a query for a key and the JSON of a T.
func list[T any](db *DB, query string, args ...any) (all []T, err error) {
	rows, err := db.sql.Query(query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var key int64
		var data sql.RawBytes
		var row T
		if err := rows.Scan(&key, &data); err != nil {
			return nil, err
		}
		if err := json.Unmarshal(data, &row); err != nil {
			return nil, err
		}
		if k, ok := any(&row).(keyed); ok {
			k.setKey(key)
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

// get is [list] for one row.
func get[T any](db *DB, query string, args ...any) (row T, err error) {
	all, err := list[T](db, query, args...)
	switch {
	case err != nil:
		return row, err
	case len(all) == 0:
		return row, ErrNotFound
	}
	return all[0], nil
}
