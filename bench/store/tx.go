package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/agentsmith/agentsmith/internal/wait"
)

// outage is how long a transaction waits for a PostgreSQL server to come back.
const outage = time.Minute

// A tx is a transaction with its context.
type tx struct {
	ctx context.Context
	sql *sql.Tx
}

func (db *DB) write(ctx context.Context, f func(tx) error) error { return db.retry(ctx, nil, f) }

// read runs f on one state of the database.
func (db *DB) read(ctx context.Context, f func(tx) error) error {
	options := &sql.TxOptions{ReadOnly: true}
	if db.postgres {
		options.Isolation = sql.LevelRepeatableRead
	}
	return db.retry(ctx, options, f)
}

// retry runs a transaction, and again if it meets a deadlock or a server that
// is restarting: f must be able to start over.
func (db *DB) retry(ctx context.Context, options *sql.TxOptions, f func(tx) error) error {
	for start := time.Now(); ; {
		err := db.once(ctx, options, f)
		if err == nil || !db.postgres || !passing(err) || time.Since(start) > outage {
			return db.wrap(err)
		}
		if !wait.For(ctx, 250*time.Millisecond) {
			return db.wrap(err)
		}
	}
}

func (db *DB) once(ctx context.Context, options *sql.TxOptions, f func(tx) error) error {
	t, err := db.sql.BeginTx(ctx, options)
	if err != nil {
		return err
	}
	defer t.Rollback() //nolint:errcheck // it fails after a commit
	if err := f(tx{ctx, t}); err != nil {
		return err
	}
	return t.Commit()
}

// passing reports whether an error of PostgreSQL may go away.
func passing(err error) bool {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		// Lost connections, rollbacks, shutdowns and too many connections.
		return strings.HasPrefix(e.Code, "08") || strings.HasPrefix(e.Code, "40") || strings.HasPrefix(e.Code, "57P") || e.Code == "53300"
	}
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, driver.ErrBadConn) || errors.Is(err, io.ErrUnexpectedEOF) || pgconn.SafeToRetry(err)
}

// exec returns the number of rows that a statement changed.
func (t tx) exec(query string, args ...any) (int64, error) {
	result, err := t.sql.ExecContext(t.ctx, query, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// each scans each row of a query into dest and calls f.
func (t tx) each(query string, args, dest []any, f func() error) error {
	rows, err := t.sql.QueryContext(t.ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(dest...); err != nil {
			return err
		}
		if err := f(); err != nil {
			return err
		}
	}
	return rows.Err()
}

// args collects the arguments of a query as its text is put together.
type args []any

// add appends values and returns their placeholders, between commas.
func (a *args) add(values ...any) string {
	marks := make([]string, len(values))
	for i, v := range values {
		*a = append(*a, v)
		marks[i] = fmt.Sprintf("$%d", len(*a))
	}
	return strings.Join(marks, ", ")
}
