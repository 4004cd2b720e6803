package schema

import (
	"bytes"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// A node is a JSON value that remembers the order and the place of its parts.
// Schemas come from strangers, so every method takes any value, and nil for none.
type node struct {
	raw     []byte
	offset  int      // of raw in the document
	keys    []string // of an object, as written
	members map[string]*node
	items   []*node // of an array
}

// A document is a whole JSON value, in which references are looked up.
type document struct {
	root    *node
	anchors map[string]*node // by the reference that leads to them
}

// parse reads data in one pass. What is not JSON has no root.
func parse(data []byte) *document {
	d := &document{anchors: map[string]*node{}}
	if json.Valid(data) { // which also bounds the depth
		dec := json.NewDecoder(bytes.NewReader(data))
		dec.UseNumber()
		d.root = d.read(dec, data)
	}
	return d
}

// read returns the next value of dec, whose input is data.
func (d *document) read(dec *json.Decoder, data []byte) *node {
	n := &node{offset: len(data) - len(bytes.TrimLeft(data[dec.InputOffset():], " \t\r\n,:"))}
	switch token, _ := dec.Token(); token {
	case json.Delim('{'):
		n.members = map[string]*node{}
		for dec.More() {
			token, _ := dec.Token()
			key, _ := token.(string)
			if n.members[key] == nil {
				n.keys = append(n.keys, key)
			}
			n.members[key] = d.read(dec, data)
		}
		_, _ = dec.Token()
		d.anchors[n.get("$id").text()] = n
		d.anchors["#"+n.get("$anchor").text()] = n
		d.anchors["#"+n.get("$dynamicAnchor").text()] = n
	case json.Delim('['):
		for dec.More() {
			n.items = append(n.items, d.read(dec, data))
		}
		_, _ = dec.Token()
	}
	n.raw = data[n.offset:dec.InputOffset()]
	return n
}

func (n *node) get(key string) *node {
	if n == nil {
		return nil
	}
	return n.members[key]
}

func (n *node) names() []string {
	if n == nil {
		return nil
	}
	return n.keys
}

func (n *node) list() []*node {
	if n == nil {
		return nil
	}
	return n.items
}

// is reports whether n is written as the given JSON.
func (n *node) is(json string) bool { return n != nil && string(n.raw) == json }

// text returns the value of a string, and otherwise nothing.
func (n *node) text() (s string) {
	if n != nil && n.raw[0] == '"' {
		_ = json.Unmarshal(n.raw, &s) // the document is valid
	}
	return s
}

// texts returns the value of a string, or the values in a list of them.
func (n *node) texts() (list []string) {
	for _, item := range append([]*node{n}, n.list()...) {
		if text := item.text(); text != "" {
			list = append(list, text)
		}
	}
	return list
}

// ref returns the reference that the schema n makes, if any.
func (n *node) ref() string {
	for _, key := range []string{"$ref", "$dynamicRef", "$recursiveRef"} {
		if ref := n.get(key); ref != nil {
			return ref.text()
		}
	}
	return ""
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// resolve returns what a reference leads to, or nil if that is not in d.
func (d *document) resolve(ref string) *node {
	if ref == "" {
		return nil
	}
	if plain, err := url.PathUnescape(ref); err == nil {
		ref = plain
	}
	id, fragment, _ := strings.Cut(ref, "#")
	if fragment != "" && fragment[0] != '/' {
		return d.anchors["#"+fragment]
	}
	n := d.root
	if id != "" {
		n = d.anchors[id]
	}
	for _, step := range strings.Split(fragment, "/")[1:] {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(n.list()) {
			n = n.items[i]
		} else {
			n = n.get(pointerEscapes.Replace(step))
		}
	}
	return n
}

// expand returns schemas and all that they include by reference or by allOf, each once.
func (d *document) expand(schemas ...*node) (all []*node) {
	seen := map[*node]bool{nil: true}
	for queue := slices.Clone(schemas); len(queue) > 0; queue = queue[1:] {
		if n := queue[0]; !seen[n] {
			seen[n] = true
			all = append(all, n)
			queue = append(append(queue, d.resolve(n.ref())), n.get("allOf").list()...)
		}
	}
	return all
}

// An edit replaces one value of a document.
type edit struct {
	old *node
	new []byte
}

// splice returns the JSON of n with those edits that lie in it. They must not overlap.
func (n *node) splice(edits []edit) (out []byte) {
	slices.SortFunc(edits, func(a, b edit) int { return a.old.offset - b.old.offset })
	done := 0
	for _, e := range edits {
		if at := e.old.offset - n.offset; at >= done && at < len(n.raw) {
			out = append(append(out, n.raw[done:at]...), e.new...)
			done = at + len(e.old.raw)
		}
	}
	return append(out, n.raw[done:]...)
}

// walk visits n and every value in it.
func (n *node) walk(visit func(*node)) {
	if n == nil {
		return
	}
	visit(n)
	for _, key := range n.keys {
		n.members[key].walk(visit)
	}
	for _, item := range n.items {
		item.walk(visit)
	}
}
