package pyfunc

import "github.com/agentsmith/agentsmith/internal/records"

// Read makes a task of each row with read, which leaves its faults in the row.
func Read(rows []*records.Record, read func(*records.Record) Task) ([]Task, error) {
	tasks, lines := make([]Task, len(rows)), map[string]int{}
	for i, row := range rows {
		tasks[i] = read(row)
		if line, twice := lines[tasks[i].ID]; twice {
			row.Failf("task_id", "repeats the id %s of line %d", tasks[i].ID, line)
		}
		if row.Err() != nil {
			return nil, row.Err()
		}
		lines[tasks[i].ID] = row.Line
	}
	return tasks, nil
}
