package paths

import "testing"

func TestOverlap(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want bool
	}{
		{"a.go", "./a.go", true},
		{"a.go", "b.go", false},
		{"export/", "export/csv.go", true},
		{"export", "exporter/csv.go", false},
		{".", "anything", true},
		{"src/*.go", "src/main.go", true},
		{"src/*.go", "src/*.ts", false},
		{"src/a*", "src/*_test.go", true},
		{"**/*.go", "api/", true},
		{"**/*.go", "docs/index.md", false},
		{"api/**", "web/**", false},
		{"app/[id]/page.tsx", "app/[id]/page.tsx", true},
	} {
		if Overlap([]string{c.a}, []string{c.b}) != c.want || Overlap([]string{c.b}, []string{c.a}) != c.want {
			t.Errorf("%q and %q: want %v", c.a, c.b, c.want)
		}
	}
}

func TestMatch(t *testing.T) {
	for pattern, want := range map[string]bool{
		"src/": true, "src/app/[id]": true, "**/*.tsx": true, "src/*": true, "sr": false, "*.tsx": false, "": true,
	} {
		if Match(pattern, "src/app/[id]/page.tsx") != want {
			t.Errorf("%q: want %v", pattern, want)
		}
	}
}
