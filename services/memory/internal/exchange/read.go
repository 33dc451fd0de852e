// Package exchange reads and writes a project's memory as JSON Lines.
package exchange

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/houle-dev/houle/internal/handwritten"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/memory/internal/notes"
	"github.com/houle-dev/houle/services/memory/internal/skills"
)

const skillField, contextField = "skill", "projectContext"

// Line is one of a file: a note, a skill or the project context.
type Line struct {
	number  int
	note    *houlev1.Note
	skill   *houlev1.Skill
	context *string
}

func (l Line) wrong(err error) error { return fmt.Errorf("line %d: %w", l.number, err) }

// Read parses a file.
func Read(content []byte) (lines []Line, err error) {
	if len(content) > houlev1.MaxMemoryFileBytes {
		return nil, fmt.Errorf("the limit is %d MiB: split the file between lines", houlev1.MaxMemoryFileBytes>>20)
	}
	source, err := handwritten.Data(content)
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(strings.TrimSpace(source), "[") {
		return nil, errors.New("this is a JSON list, and notes come one JSON object a line: `jq -c '.[]'` converts it")
	}
	number, firstAt := 0, map[string]int{}
	for raw := range strings.Lines(source) {
		if number++; strings.TrimSpace(raw) == "" {
			continue
		}
		line := Line{number: number}
		if err := line.read([]byte(raw)); err != nil {
			return nil, line.wrong(err)
		}
		if key := line.note.GetKey(); key != "" {
			if first := firstAt[key]; first != 0 {
				return nil, line.wrong(fmt.Errorf("line %d has the key %q too", first, text.Head(key, 80)))
			}
			firstAt[key] = number
		}
		lines = append(lines, line)
	}
	if len(lines) == 0 {
		return nil, errors.New("the file is empty: it takes one JSON object a line")
	}
	return lines, nil
}

func (l *Line) read(raw []byte) error {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(raw, &fields); err != nil {
		if _, syntax := errors.AsType[*json.SyntaxError](err); syntax {
			return fmt.Errorf("each line must be one whole JSON object, with no comment and no comma after its last field (%w)", err)
		}
		return errors.New("each line must be one JSON object, not a list or a value")
	}
	switch {
	case len(fields) == 1 && fields[contextField] != nil:
		if l.context = new(""); json.Unmarshal(fields[contextField], l.context) != nil {
			return errors.New(contextField + " must be a string")
		}
		return notes.CheckContext(*l.context)
	case len(fields) == 1 && fields[skillField] != nil:
		var inner map[string]json.RawMessage
		if l.skill = new(houlev1.Skill); json.Unmarshal(fields[skillField], &inner) != nil {
			return errors.New(skillField + " must be an object")
		}
		return cmp.Or(decode(inner, l.skill), skills.Prepare(l.skill))
	}
	l.note = &houlev1.Note{}
	return decode(fields, l.note)
}
