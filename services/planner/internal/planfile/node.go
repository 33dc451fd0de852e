package planfile

import (
	"iter"
	"strings"
)

type kind byte

const (
	null kind = iota
	scalar
	sequence
	mapping
)

// node is a value of a YAML or JSON file, with its line. A number or a boolean is its text as written, so that the
// key 3.10 is not 3.1. A nil node is a missing one.
type node struct {
	kind kind
	line int
	text string
	// items are a sequence's values, or a mapping's keys and values in turn.
	items []*node
}

func (n *node) is(k kind) bool {
	return (n == nil && k == null) || (n != nil && n.kind == k)
}

// fields yields a mapping's keys and values.
func (n *node) fields() iter.Seq2[*node, *node] {
	return func(yield func(key, value *node) bool) {
		for i := 0; n.is(mapping) && i < len(n.items) && yield(n.items[i], n.items[i+1]); i += 2 {
		}
	}
}

// get returns a mapping's value.
func (n *node) get(name string) *node {
	for key, value := range n.fields() {
		if key.text == name || fold(key.text) == fold(name) {
			return value
		}
	}
	return nil
}

// word returns a scalar's text without the space around it, and "" for anything else.
func (n *node) word() string {
	if n == nil {
		return ""
	}
	return strings.TrimSpace(n.text)
}

// list returns a sequence's values. Anything else is a list of one, or of none.
func (n *node) list() []*node {
	switch {
	case n.is(null):
		return nil
	case n.is(sequence):
		return n.items
	}
	return []*node{n}
}

// fold makes "readOnly", "read_only" and "Read only" one name.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(name))
}
