package web

import (
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"
)

func get(app App, path string, headers ...string) *httptest.ResponseRecorder {
	request, reply := httptest.NewRequest("GET", path, nil), httptest.NewRecorder()
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	if !app.Has(request) {
		return nil
	}
	app.ServeHTTP(reply, request)
	return reply
}

func TestWithoutABuildThePageSaysHowToMakeOne(t *testing.T) {
	missing, _ := built.ReadFile("built/missing.html")
	if page := get(App{fstest.MapFS{"missing.html": {Data: missing}}}, "/p/any").Body.String(); !strings.Contains(page, "scripts/build") {
		t.Error(page)
	}
}

func TestOnlyTheAppsOwnFilesAreServed(t *testing.T) {
	app := App{fstest.MapFS{
		".sources": {Data: []byte("x")}, "app/index.html": {Data: []byte("NONCE")}, "app/panel.html": {Data: []byte("NONCE")},
		"app/assets/a.js": {Data: []byte("NONCE")}, "app/assets/a.js.gz": {Data: []byte("packed")},
	}}
	for _, path := range []string{"/v1/projects", "/mcp", "/../.sources", "/nothing"} {
		if get(app, path) != nil {
			t.Errorf("%s would need no token", path)
		}
	}
	if get(app, "/assets/gone.js").Code != 404 || get(app, "/assets/../../.sources").Code != 404 {
		t.Error("a file that is not there was answered")
	}
	if plain, packed := get(app, "/assets/a.js").Body.String(), get(app, "/assets/a.js", "Accept-Encoding", "gzip").Body.String(); plain != "NONCE" || packed != "packed" {
		t.Error(plain, packed)
	}
	seen := map[string]bool{}
	for path, start := range map[string]string{"/": "default-src 'none'", "/p/a/runs": "default-src 'none'", "/panel.html": "sandbox "} {
		page := get(app, path)
		policy := page.Header().Get("Content-Security-Policy")
		nonce := regexp.MustCompile(`'nonce-(\w+)'`).FindStringSubmatch(policy)[1]
		if page.Body.String() != nonce || seen[nonce] || !strings.HasPrefix(policy, start) {
			t.Errorf("%s: %q under %s", path, page.Body, policy)
		}
		seen[nonce] = true
	}
}
