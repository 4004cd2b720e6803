package records

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/samber/lo"
)

// parseParquet reads a parquet file. A row's number stands in for its line.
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
	lists := lo.SliceToMap(file.Schema().Fields(), func(f parquet.Field) (string, bool) {
		return f.Name(), f.Type().String() == "LIST"
	})
	reader := parquet.NewReader(file)
	defer reader.Close()
	for size := int64(0); ; {
		values := map[string]any{}
		if err := reader.Read(&values); errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, err
		}
		row := &Record{File: name, Line: len(rows) + 1, fields: map[string]json.RawMessage{}}
		for field, value := range values {
			// Data frames write null for a list that has nothing, and for a gap in one.
			if list, _ := value.([]any); lists[field] {
				value = lo.Filter(list, func(item any, _ int) bool { return item != nil })
			}
			if raw, err := json.Marshal(value); err == nil { // a NaN, which data frames write for no value, is left out
				row.fields[field] = raw
			}
		}
		row.raw, _ = json.Marshal(row.fields) // they are JSON already
		size += int64(len(row.raw))
		if size > limit { // a value that repeats is stored once
			return nil, errExpands(limit)
		}
		rows = append(rows, row)
	}
}
