package provider

import "strings"

// URL returns the base URL at which p asks its model, without credentials, or ""
// if p has no method URL to tell it. This package's wrappers pass it on, and that
// of a [Fallback] lists them all, with "|" between.
func URL(p Provider) string {
	if p, ok := p.(interface{ URL() string }); ok {
		return p.URL()
	}
	return ""
}

// A wrapper is a provider that asks others.
type wrapper struct {
	Func
	url string
}

func (w wrapper) URL() string { return w.url }

func wrap(f Func, inner ...Provider) Provider {
	urls := make([]string, len(inner))
	for i, p := range inner {
		urls[i] = URL(p)
	}
	if strings.Join(urls, "") == "" {
		return f
	}
	return wrapper{f, strings.Join(urls, "|")}
}
