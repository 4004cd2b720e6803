// Package store keeps the results of experiments in SQLite or PostgreSQL.
//
// A [DB] is a [bench.Store]: give it to an experiment, and read the results
// back with [DB.Results]. Both kinds of database have the same tables: runs,
// results, steps, calls and images. Several processes can share either, and
// take turns at a job by leases.
//
// Begin, Charge, Spent, SetConfig, Config and Jobs are for the scheduler and for
// package bench/temporal. A program has no need to call them.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/internal/sqlitefile"
)

// A DB is an open database of results. It is safe for concurrent use.
type DB struct {
	sql      *sql.DB
	name     string // for errors, so without a password
	postgres bool
	// schema is the version of the tables. It is an earlier one only in a database
	// that cannot be written.
	schema int
}

var _ bench.Leaser = (*DB)(nil)

// Open opens the SQLite file at a path, or the PostgreSQL database at a
// postgres:// URL. It makes the file and the tables if there are none, and
// migrates those of an earlier release. A database of a later release is
// refused untouched.
func Open(ctx context.Context, fileOrURL string) (*DB, error) {
	open := openSQLite
	if scheme, _, ok := strings.Cut(fileOrURL, "://"); ok {
		if scheme != "postgres" && scheme != "postgresql" {
			return nil, fmt.Errorf("store: want a file or a postgres:// URL, not a %s:// one", scheme)
		}
		open = openPostgres
	}
	db, err := open(fileOrURL)
	if err != nil {
		return nil, fmt.Errorf("store: %w", err)
	}
	if err := db.migrate(ctx, migrations()); err != nil {
		db.Close()
		return nil, db.wrap(err)
	}
	return db, nil
}

// keywords matches a connection string that would become a file's name.
var keywords = regexp.MustCompile(`(^|\s)(host|dbname|password)=`)

func openSQLite(path string) (*DB, error) {
	if path == "" {
		return nil, errors.New("no database is named")
	}
	if keywords.MatchString(path) {
		return nil, errors.New("want a file or a postgres:// URL, not PostgreSQL's KEY=VALUE form")
	}
	conns, err := sqlitefile.Open(path)
	if err != nil {
		return nil, err
	}
	return &DB{sql: conns, name: path}, nil
}

func openPostgres(source string) (*DB, error) {
	config, err := pgx.ParseConfig(source)
	if err != nil { // its text can hold a password that is out of place
		return nil, errors.New("bad PostgreSQL URL: want postgres://USER:PASSWORD@HOST:PORT/DATABASE?OPTION=VALUE, percent-encoded")
	}
	conns := stdlib.OpenDB(*config)
	conns.SetMaxOpenConns(4)
	conns.SetMaxIdleConns(4)
	return &DB{sql: conns, name: fmt.Sprintf("%s:%d/%s", config.Host, config.Port, config.Database), postgres: true}, nil
}

// Close closes the database.
func (db *DB) Close() error { return db.sql.Close() }

func (db *DB) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("store: %s: %w", db.name, err)
}
