package memory_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"google.golang.org/grpc/codes"

	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/memory"
)

func (p *project) describe(text string, files ...string) []*houlev1.CodeFile {
	return ok(p.DescribeCode(p.ctx, &houlev1.DescribeCodeRequest{ProjectId: p.id, Files: files, Text: text})).Files
}

func (p *project) search(name string) (found []string) {
	for _, symbol := range ok(p.SearchSymbols(p.ctx, &houlev1.SearchSymbolsRequest{ProjectId: p.id, Name: name})).Symbols {
		found = append(found, fmt.Sprint(symbol.Path, ":", symbol.Line, " ", symbol.Name))
	}
	return found
}

func TestEachLanguageHasItsOutlineImportersAndTests(t *testing.T) {
	p := newProject(t)
	p.register(testbed.Files{
		"go/go.mod":            "module example.com/shop\n",
		"go/cart/cart.go":      "package cart\nimport \"errors\"\nconst Max = 3\ntype Cart struct{}\nfunc (c Cart) Add(n int) error { var local int }\nfunc New() {}\n",
		"go/cart/cart_test.go": "package cart\n",
		"go/errors/errors.go":  "package errors\n",
		"go/main.go":           "package main\nimport (\n\tc \"example.com/shop/cart\"\n)\n",

		"web/src/cart/index.ts":      "import x from 'react'\nexport interface Item {}\nexport class Cart { add(i: Item) {} }\nexport const total = () => { function inner() {} }\nexport const MAX = 3\ntype Id = string\n",
		"web/src/App.tsx":            "import { Cart } from './cart'\nexport function App() { return <div/> }\n",
		"web/src/pages/pay.ts":       "export * from '@/cart/index.js'\n",
		"web/src/cart/index.test.ts": "",
		"js/util.js":                 "function clamp() {}\nexports.round = function () {}\nclass Box { open() {} }\n",
		"js/bin/cli.cjs":             "const u = require('../util')\n",
		"js/test/all.js":             "import('../util.js')\n",

		"py/shop/cart.py":       "import os.path\nLIMIT = 3\nclass Cart:\n    @property\n    def size(self): pass\nasync def load():\n    def inner(): pass\n",
		"py/shop/api/views.py":  "from ..cart import Cart\n",
		"py/shop/pay.py":        "from . import cart\n",
		"py/run.py":             "import shop.cart as c\n",
		"py/tests/test_cart.py": "from shop.cart import *\n",

		"rs/src/cart.rs":     "use std::fmt;\npub struct Cart;\nimpl Cart { pub fn add(&self) {} }\npub trait Priced { fn price(&self); }\nenum Size {}\nfn free() {}\n",
		"rs/src/lib.rs":      "pub mod cart;\n",
		"rs/src/pay/card.rs": "use crate::{cart::Cart, other};\n",
		"rs/src/pay/mod.rs":  "use super::cart::*;\n",
		"rs/tests/buying.rs": "use shop::cart::Cart;\n",

		"java/src/main/java/a/Cart.java":     "package a;\nimport java.util.List;\npublic class Cart { Cart() {} @Override public int size() {} enum Kind {} }\n",
		"java/src/main/java/b/Pay.java":      "import static a.Cart.size;\n",
		"java/src/test/java/a/CartTest.java": "package a;\n",

		"c/include/ring.h":    "#include <stdio.h>\n#define MAX(a) a\ntypedef int ring_id;\nstruct ring { int n; };\nchar *ring_name(void);\n",
		"c/ring.c":            "#include \"ring.h\"\nstatic char **names(int n) { return 0; }\n",
		"c/tests/test_ring.c": "#include \"../include/ring.h\"\n",
		"cpp/grid.cpp":        "#include <include/ring.h>\nnamespace geo {\nclass Grid { int &at(int); void clear() {} };\nint &Grid::at(int i) {}\n}\n",

		"rb/lib/shop/cart.rb":       "require 'json'\nmodule Shop\n  class Cart\n    MAX = 3\n    def add(x); end\n    def self.load; end\n  end\nend\n",
		"rb/lib/shop.rb":            "require_relative 'shop/cart'\n",
		"rb/spec/shop/cart_spec.rb": "require 'shop/cart'\n",

		"php/src/Model/Cart.php": "<?php\nnamespace App\\Model;\nuse Countable;\ninterface Priced {}\nclass Cart { public function add($x) {} }\nfunction helper() {}\n",
		"php/src/Pay.php":        "<?php\nuse App\\Model\\{Cart, Order};\n",
		"php/index.php":          "<?php\nrequire_once __DIR__ . '/src/Model/Cart.php';\n",
		"php/tests/CartTest.php": "<?php\nuse App\\Model\\Cart;\n",
	})
	for file, want := range map[string]string{
		"go/cart/cart.go":                "[constant Max type Cart method Add function New] [errors] [go/main.go] [go/cart/cart_test.go]",
		"go/errors/errors.go":            "[] [] [] []",
		"web/src/cart/index.ts":          "[interface Item class Cart method add function total constant MAX type Id] [react] [web/src/App.tsx web/src/pages/pay.ts] [web/src/cart/index.test.ts]",
		"web/src/App.tsx":                "[function App] [./cart] [] []",
		"js/util.js":                     "[function clamp function round class Box method open] [] [js/bin/cli.cjs] [js/test/all.js]",
		"py/shop/cart.py":                "[variable LIMIT class Cart method size function load] [os.path] [py/run.py py/shop/api/views.py py/shop/pay.py] [py/tests/test_cart.py]",
		"rs/src/cart.rs":                 "[struct Cart impl Cart method add trait Priced method price enum Size function free] [std::fmt] [rs/src/lib.rs rs/src/pay/card.rs rs/src/pay/mod.rs] [rs/tests/buying.rs]",
		"java/src/main/java/a/Cart.java": "[class Cart method Cart method size enum Kind] [java.util.List] [java/src/main/java/b/Pay.java] [java/src/test/java/a/CartTest.java]",
		"c/include/ring.h":               "[macro MAX type ring_id struct ring function ring_name] [<stdio.h>] [c/ring.c cpp/grid.cpp] [c/tests/test_ring.c]",
		"c/ring.c":                       "[function names] [ring.h] [] [c/tests/test_ring.c]",
		"cpp/grid.cpp":                   "[module geo class Grid method at method clear function Grid::at] [<include/ring.h>] [] []",
		"rb/lib/shop/cart.rb":            "[module Shop class Cart constant MAX method add method load] [json] [rb/lib/shop.rb] [rb/spec/shop/cart_spec.rb]",
		"php/src/Model/Cart.php":         "[interface Priced class Cart method add function helper] [Countable] [php/index.php php/src/Pay.php] [php/tests/CartTest.php]",
	} {
		described := p.describe("", file)[0]
		var symbols []string
		for _, symbol := range described.Symbols {
			symbols = append(symbols, symbol.Kind+" "+symbol.Name)
		}
		equal(t, file, fmt.Sprint(symbols, described.Imports, described.ImportedBy, described.Tests), want)
	}
	equal(t, "a signature", p.describe("", "go/cart/cart.go")[0].Symbols[2].Signature, "func (c Cart) Add(n int) error")
}

func TestBinaryGeneratedAndHugeFilesAreSkipped(t *testing.T) {
	p := newProject(t)
	const source = "package a\nfunc FindMe() {}\n"
	p.register(testbed.Files{
		"a.go": source, "broken.py": "def find_me_too(:\n\xff", "vendor/x/a.go": source, "binary.go": source + "\x00",
		"made.go": "// Code generated by a tool. DO NOT EDIT.\n" + source, "huge.go": source + strings.Repeat("// filler\n", 120000),
		"bundle.js": "function findMe(){}" + strings.Repeat(";", 9000),
	})
	same(t, "symbols", p.search("FindMe")[:1], "a.go:2 FindMe")
	reads(t, fmt.Sprint(p.search("findme")), "!vendor", "!binary", "!made", "!huge", "!bundle")
	_, err := p.DescribeCode(p.ctx, &houlev1.DescribeCodeRequest{ProjectId: p.id, Files: []string{"made.go"}})
	refused(t, err, codes.NotFound, "Generated")
}

func TestEachBlobIsParsedOnce(t *testing.T) {
	p := newProject(t)
	p.register(testbed.Files{"a.go": "package a\nfunc One() {}\n", "b.go": "package a\nfunc Two() {}\n"})
	p.repo.Git("mv", "b.go", "c.go")
	p.commit("Change one, move the other", testbed.Files{"a.go": "package a\nfunc OneMore() {}\nfunc Done() {}\n"})
	same(t, "closest first", p.search("one"), "a.go:2 OneMore", "a.go:3 Done")

	db := ok(pgx.Connect(p.ctx, p.env.DatabaseURL))
	defer db.Close(p.ctx)
	// With the stored outlines emptied, a new process that parsed again would still find symbols.
	equal(t, "outlines", ok(db.Exec(p.ctx, "UPDATE memory.outlines SET body = ''")).RowsAffected(), 3)
	same(t, "after a restart", p.replica(memory.Config{}).search("Two"))
}

func TestFilesAreGuessedFromNamesSymbolsAndHistory(t *testing.T) {
	p := newProject(t)
	p.register(testbed.Files{
		"billing/invoice.go": "package billing\nfunc RoundTotal() {}\n", "auth/session.go": "package auth\nfunc RefreshToken() {}\n",
		"core/x.go": "package core\n", "docs/api.md": "", "core/y.go": "package core\n",
	})
	for i := range 3 {
		p.repo.Commit("Tune the flux capacitor", testbed.Files{"core/x.go": fmt.Sprint("package core //", i), "docs/api.md": fmt.Sprint(i)})
	}
	p.sync()
	for task, want := range map[string]string{
		"Invoices show the wrong date": "billing/invoice.go", "refresh_token expires early": "auth/session.go",
		"The flux capacitor overheats": "core/x.go", "Add invoice logging to `y.go`.": "core/y.go",
	} {
		equal(t, task, p.describe(task)[0].Path, want)
	}
	equal(t, "guesses for words that nothing has", len(p.describe("zeppelin")), 0)
	same(t, "changes with", p.describe("", "core/x.go")[0].ChangesWith, "docs/api.md")
	reads(t, p.brief(&houlev1.ComposeContextRequest{TaskKey: "t", Text: "Invoices show the wrong date"}).Text, "guesses", "billing/invoice.go", "2: func RoundTotal()", "!Map of")
	reads(t, p.brief(&houlev1.ComposeContextRequest{Text: "Anything"}).Text, "Map of the code", "`auth/`: session.go")
}

func TestABriefDoesNotWaitForTheIndexAndSaysSo(t *testing.T) {
	p := newProject(t)
	p.register(testbed.Files{"a.go": "package a\nfunc Old() {}\n"})
	p.repo.Commit("Unannounced", testbed.Files{"a.go": "package a\nfunc New() {}\n"})
	task := &houlev1.ComposeContextRequest{TaskKey: "t", Files: []string{"a.go", "/outside"}}
	reads(t, p.brief(task).Text, "latest changes may be missing", "func Old()")
	p.settle()
	reads(t, p.brief(task).Text, "func New()", "!may be missing")
}
