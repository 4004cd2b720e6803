package oauth

import (
	"bytes"
	"slices"
	"sync"
)

// Bounds on [Secrets]. Hiding a short value would garble other words, and a service
// refreshes its token for months.
const (
	minSecret  = 8
	maxSecrets = 64
)

// Secrets are the latest tokens of one client. The zero value is empty, and is safe for
// concurrent use.
type Secrets struct {
	mu     sync.Mutex
	values []string // the last to be added comes last
}

// Add adds values.
func (s *Secrets) Add(values ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range values {
		if len(value) >= minSecret {
			s.values = append(slices.DeleteFunc(s.values, func(v string) bool { return v == value }), value)
		}
	}
	s.values = s.values[max(len(s.values)-maxSecrets, 0):]
}

// Hide returns text with the secrets replaced.
func (s *Secrets) Hide(text []byte) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range s.values {
		if bytes.Contains(text, []byte(value)) { // which spares a large result its copy
			text = bytes.ReplaceAll(text, []byte(value), []byte("[redacted]"))
		}
	}
	return text
}
