package store

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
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

// A tx is a transaction that remembers its first error. After that its statements
// do nothing and its queries have no rows, and in the end it is rolled back and
// the error returned. So the code that uses it need not check each step.
type tx struct {
	ctx context.Context
	sql *sql.Tx
	err error
}

func (db *DB) write(ctx context.Context, f func(*tx)) error { return db.retry(ctx, nil, f) }

// read runs f on one state of the database.
func (db *DB) read(ctx context.Context, f func(*tx)) error {
	options := &sql.TxOptions{ReadOnly: true}
	if db.postgres {
		options.Isolation = sql.LevelRepeatableRead
	}
	return db.retry(ctx, options, f)
}

// retry runs a transaction, and again if it meets a deadlock or a server that
// is restarting: f must be able to start over.
func (db *DB) retry(ctx context.Context, options *sql.TxOptions, f func(*tx)) error {
	for start := time.Now(); ; {
		err := db.once(ctx, options, f)
		again := db.postgres && transient(err) && time.Since(start) <= outage
		if !again || !wait.For(ctx, 250*time.Millisecond) {
			return db.wrap(err)
		}
	}
}

func (db *DB) once(ctx context.Context, options *sql.TxOptions, f func(*tx)) error {
	begun, err := db.sql.BeginTx(ctx, options)
	if err != nil {
		return err
	}
	defer begun.Rollback() //nolint:errcheck // it fails after a commit
	t := &tx{ctx: ctx, sql: begun}
	f(t)
	if t.err != nil {
		return t.err
	}
	return begun.Commit()
}

// transient reports whether an error of PostgreSQL may go away.
func transient(err error) bool {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		// Lost connections, rollbacks, shutdowns and too many connections.
		return strings.HasPrefix(e.Code, "08") || strings.HasPrefix(e.Code, "40") || strings.HasPrefix(e.Code, "57P") || e.Code == "53300"
	}
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, driver.ErrBadConn) || errors.Is(err, io.ErrUnexpectedEOF) || pgconn.SafeToRetry(err)
}

// check records err unless there is an earlier one, and reports whether all is well.
func (t *tx) check(err error) bool {
	t.err = cmp.Or(t.err, err)
	return t.err == nil
}

// exec reports whether a statement changed any row.
func (t *tx) exec(query string, args ...any) bool {
	if t.err != nil {
		return false
	}
	result, err := t.sql.ExecContext(t.ctx, query, args...)
	if !t.check(err) {
		return false
	}
	n, err := result.RowsAffected()
	return t.check(err) && n > 0
}

// rows scans one row of a query into dest for each turn of a range loop. The loop
// must run no other statement, since the connection is busy with this one.
func (t *tx) rows(query string, args args, dest ...any) func(func() bool) {
	return func(yield func() bool) {
		if t.err != nil {
			return
		}
		rows, err := t.sql.QueryContext(t.ctx, query, args...)
		if !t.check(err) {
			return
		}
		defer rows.Close()
		for rows.Next() && t.check(rows.Scan(dest...)) && yield() {
		}
		t.check(rows.Err())
	}
}

// row scans the first row of a query into dest, and reports whether there is one.
func (t *tx) row(query string, args args, dest ...any) bool {
	for range t.rows(query, args, dest...) {
		return true
	}
	return false
}

// encode returns v as the JSON of a data column.
func (t *tx) encode(v any) string {
	data, err := json.Marshal(v)
	t.check(err)
	return string(data)
}

// decode reads a data column into v. What says whose it is, for the error.
func (t *tx) decode(data []byte, v any, what string) {
	if err := json.Unmarshal(data, v); err != nil {
		t.check(fmt.Errorf("%s: %w", what, err))
	}
}

// args collects the arguments of a query as its text is put together.
type args []any

// bind appends values to a and returns their placeholders, between commas.
func bind[T any](a *args, values ...T) string {
	marks := make([]string, len(values))
	for i, v := range values {
		*a = append(*a, v)
		marks[i] = fmt.Sprintf("$%d", len(*a))
	}
	return strings.Join(marks, ", ")
}
