//go:build cgo

package outline

import (
	"cmp"
	"embed"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	"unsafe"

	sitter "github.com/tree-sitter/go-tree-sitter"
	c "github.com/tree-sitter/tree-sitter-c/bindings/go"
	cpp "github.com/tree-sitter/tree-sitter-cpp/bindings/go"
	golang "github.com/tree-sitter/tree-sitter-go/bindings/go"
	java "github.com/tree-sitter/tree-sitter-java/bindings/go"
	javascript "github.com/tree-sitter/tree-sitter-javascript/bindings/go"
	php "github.com/tree-sitter/tree-sitter-php/bindings/go"
	python "github.com/tree-sitter/tree-sitter-python/bindings/go"
	ruby "github.com/tree-sitter/tree-sitter-ruby/bindings/go"
	rust "github.com/tree-sitter/tree-sitter-rust/bindings/go"
	typescript "github.com/tree-sitter/tree-sitter-typescript/bindings/go"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// Version is part of a stored outline's key: change it with a query or a grammar.
const Version = "1"

// patience ends the parse of a file that sends a grammar's error recovery astray.
const patience = 10 * time.Second

// A query captures a definition under its kind with its @name, or an @import with the @member that it takes.
//
//go:embed queries
var queries embed.FS

type grammar struct {
	language *sitter.Language
	query    *sitter.Query
}

var grammars = map[string]func() (grammar, error){
	"go":         load(golang.Language, "go"),
	"javascript": load(javascript.Language, "javascript"),
	"typescript": load(typescript.LanguageTypescript, "javascript", "typescript"),
	"tsx":        load(typescript.LanguageTSX, "javascript", "typescript"),
	"python":     load(python.Language, "python"),
	"rust":       load(rust.Language, "rust"),
	"java":       load(java.Language, "java"),
	"c":          load(c.Language, "c"),
	"cpp":        load(cpp.Language, "c", "cpp"),
	"ruby":       load(ruby.Language, "ruby"),
	"php":        load(php.LanguagePHP, "php"),
}

func load(tables func() unsafe.Pointer, names ...string) func() (grammar, error) {
	return sync.OnceValues(func() (grammar, error) {
		var source []byte
		for _, name := range names {
			part, err := queries.ReadFile("queries/" + name + ".scm")
			if err != nil {
				return grammar{}, err
			}
			source = append(source, part...)
		}
		language := sitter.NewLanguage(tables())
		query, err := sitter.NewQuery(language, string(source))
		if err != nil {
			return grammar{}, fmt.Errorf("compile the query of %v: %w", names, err)
		}
		return grammar{language, query}, nil
	})
}

type definition struct {
	*houlev1.CodeSymbol
	start, end, nameAt uint
	pattern            uint
}

func parse(file *houlev1.CodeFile, content []byte) error {
	g, err := grammars[file.Language]()
	if err != nil {
		return err
	}
	parser := sitter.NewParser()
	defer parser.Close()
	if err := parser.SetLanguage(g.language); err != nil {
		return err
	}
	// The binding copies each piece that it is given. Past the deadline the file seems to end.
	deadline := time.Now().Add(patience)
	tree := parser.ParseWithOptions(func(offset int, _ sitter.Point) []byte {
		if offset >= len(content) || time.Now().After(deadline) {
			return nil
		}
		return content[offset:min(offset+4096, len(content))]
	}, nil, nil)
	defer tree.Close()
	cursor := sitter.NewQueryCursor()
	defer cursor.Close()
	cursor.SetMaxStartDepth(new(uint(40)))

	var found []definition
	matches, imported := cursor.Matches(g.query, tree.RootNode(), content), map[string]bool{}
	for match := matches.Next(); match != nil; match = matches.Next() {
		nodes, kind := map[string]*sitter.Node{}, ""
		for _, capture := range match.Captures {
			name := g.query.CaptureNames()[capture.Index]
			if nodes[name] = &capture.Node; name != "name" {
				kind = name
			}
		}
		if nodes["name"] != nil {
			found = append(found, define(kind, nodes[kind], nodes["name"], content, match.PatternIndex))
		} else if name := importName(file.Language, nodes["import"], nodes["member"], content); name != "" && !imported[name] {
			imported[name], file.Imports = true, append(file.Imports, name)
		}
	}
	file.Symbols = outermost(found)
	return nil
}

func define(kind string, whole, name *sitter.Node, content []byte, pattern uint) definition {
	// C wraps a name in a declarator for each pointer and parameter list.
	for strings.HasSuffix(name.Kind(), "_declarator") && name.NamedChildCount() > 0 {
		name = cmp.Or(name.ChildByFieldName("declarator"), name.NamedChild(0))
	}
	head := string(content[whole.StartByte():min(whole.EndByte(), whole.StartByte()+1000)])
	if body := whole.ChildByFieldName("body"); body != nil {
		head = head[:min(len(head), int(body.StartByte()-whole.StartByte()))]
	} else {
		head, _, _ = strings.Cut(head, "\n")
	}
	return definition{&houlev1.CodeSymbol{
		Name: clean(name.Utf8Text(content)), Kind: kind, Signature: strings.TrimRight(clean(head), " {:;"),
		Line: int32(whole.StartPosition().Row) + 1, EndLine: int32(whole.EndPosition().Row) + 1,
	}, whole.StartByte(), whole.EndByte(), name.StartByte(), pattern}
}

func importName(language string, module, member *sitter.Node, content []byte) string {
	name := strings.Trim(module.Utf8Text(content), "\"'`")
	if member != nil {
		separator := map[string]string{"python": ".", "rust": "::", "php": `\`}[language]
		name = strings.TrimSuffix(name, separator) + separator + member.Utf8Text(content)
	}
	return clean(name)
}

// outermost orders definitions, drops those local to a function, and calls a type's functions methods.
func outermost(found []definition) (symbols []*houlev1.CodeSymbol) {
	slices.SortFunc(found, func(a, b definition) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.nameAt, b.nameAt), cmp.Compare(a.pattern, b.pattern))
	})
	var around []definition
	for _, d := range slices.CompactFunc(found, func(a, b definition) bool { return a.nameAt == b.nameAt }) {
		for len(around) > 0 && around[len(around)-1].end <= d.start {
			around = around[:len(around)-1]
		}
		if len(around) > 0 {
			switch outer := around[len(around)-1].Kind; {
			case outer == "function" || outer == "method":
				continue
			case d.Kind == "function" && outer != "module":
				d.Kind = "method"
			}
		}
		around, symbols = append(around, d), append(symbols, d.CodeSymbol)
	}
	return symbols
}
