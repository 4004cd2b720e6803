package transplant

// A Process is named by its parent's id here, and its own in its namespace.
type Process struct{ Parent, PID int }
