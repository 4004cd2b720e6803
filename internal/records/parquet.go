package records

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/parquet-go/parquet-go"
)

// parseParquet reads columns of scalars and of lists of scalars. A row's
// number stands in for its line.
func parseParquet(name string, data []byte, limit int64) (rows []*Record, err error) {
	defer func() {
		if p := recover(); p != nil { // the library trusts its input
			err = fmt.Errorf("%v", p)
		}
		if err != nil {
			rows, err = nil, fmt.Errorf("%s: not a readable parquet file: %w", name, err)
		}
	}()
	file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	var declared int64
	for _, group := range file.Metadata().RowGroups {
		for _, column := range group.Columns {
			declared += min(max(column.MetaData.TotalUncompressedSize, 0), limit+1)
		}
	}
	if declared > limit {
		return nil, errExpands(limit)
	}
	if file.NumRows() > maxRows {
		return nil, errRows
	}
	reader := parquet.NewReader(file)
	defer reader.Close()
	batch, size := make([]parquet.Row, 16), int64(0)
	for {
		n, err := reader.ReadRows(batch)
		for _, values := range batch[:n] {
			row := &Record{File: name, Line: len(rows) + 1}
			row.raw, _ = json.Marshal(parquetFields(file.Schema(), values)) // scalars always encode
			size += int64(len(row.raw))
			if size > limit { // a value that repeats is stored once
				return nil, errExpands(limit)
			}
			if err := json.Unmarshal(row.raw, &row.fields); err != nil {
				return nil, err
			}
			rows = append(rows, row)
		}
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, err
		}
	}
}

// parquetFields leaves out the columns of nested objects.
func parquetFields(schema *parquet.Schema, row parquet.Row) map[string]any {
	fields, columns := map[string]any{}, schema.Columns()
	row.Range(func(column int, values []parquet.Value) bool {
		path := columns[column]
		if leaf, _ := schema.Lookup(path...); leaf.MaxRepetitionLevel > 0 {
			list := []any{}
			for _, v := range values {
				if !v.IsNull() {
					list = append(list, parquetScalar(v))
				}
			}
			fields[path[0]] = list
		} else if len(path) == 1 {
			fields[path[0]] = parquetScalar(values[0])
		}
		return true
	})
	return fields
}

// parquetScalar returns nil for a number that JSON cannot hold.
func parquetScalar(v parquet.Value) any {
	if v.IsNull() {
		return nil
	}
	switch v.Kind() {
	case parquet.Boolean:
		return v.Boolean()
	case parquet.Int32:
		return v.Int32()
	case parquet.Int64:
		return v.Int64()
	case parquet.Double:
		if f := v.Double(); !math.IsNaN(f) && !math.IsInf(f, 0) {
			return f
		}
		return nil
	}
	return v.String()
}
