// Package web serves the app, which scripts/build writes to built/app.
package web

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"embed"
	"io/fs"
	"mime"
	"net/http"
	"path"
	"strings"
)

//go:embed built
var built embed.FS

// policy lets the app load its own files and nothing else. The nonce is for the styles that the terminal and the
// dialogs add as they open.
const policy = "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-NONCE'; img-src 'self' data:; font-src 'self'; " +
	"connect-src 'self'; manifest-src 'self'; worker-src 'self'; frame-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'"

// panelPolicy is for the page that holds a plugin's panel. It has no origin even if it is opened alone, and no network.
const panelPolicy = "sandbox allow-scripts allow-forms; default-src 'none'; script-src 'nonce-NONCE' blob:; style-src 'unsafe-inline'; " +
	"img-src data: blob:; frame-ancestors 'self'; base-uri 'none'; form-action 'none'"

// App is the app's files. They hold no data, so anyone may have them.
type App struct {
	files fs.FS
}

// New returns the app that was built into this program.
func New() App {
	files, _ := fs.Sub(built, "built") // fails only on a malformed name
	return App{files}
}

// Has says whether a request is for one of the app's files or pages.
func (a App) Has(r *http.Request) bool {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		return false
	}
	first, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	return first == "" || first == "p" || first == "preferences" || first == "team" || first == "assets" || a.file(r.URL.Path) != nil
}

func (a App) file(name string) []byte {
	content, _ := fs.ReadFile(a.files, "app"+name)
	return content
}

func (a App) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header, name, allowed := w.Header(), r.URL.Path, policy
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cache-Control", "no-cache")

	content, isAsset := a.file(name), strings.HasPrefix(name, "/assets/")
	switch {
	case content == nil && isAsset:
		http.NotFound(w, r)
		return
	case content == nil:
		name = "/index.html"
		if content = a.file(name); content == nil {
			content, _ = fs.ReadFile(a.files, "missing.html")
		}
	case name == "/panel.html":
		allowed = panelPolicy
	case isAsset:
		// Its name holds a hash of its content.
		header.Set("Cache-Control", "public, max-age=31536000, immutable")
		header.Set("Vary", "Accept-Encoding")
		if packed := a.file(name + ".gz"); packed != nil && strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
			header.Set("Content-Encoding", "gzip")
			content = packed
		}
	}
	nonce := rand.Text()
	if path.Ext(name) == ".html" {
		content = bytes.ReplaceAll(content, []byte("NONCE"), []byte(nonce))
	}
	header.Set("Content-Security-Policy", strings.Replace(allowed, "NONCE", nonce, 1))
	header.Set("Content-Type", cmp.Or(mime.TypeByExtension(path.Ext(name)), "application/octet-stream"))
	_, _ = w.Write(content)
}
