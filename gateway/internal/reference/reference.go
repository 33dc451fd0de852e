// Package reference serves the REST API's OpenAPI document, and a page made from it.
package reference

import (
	_ "embed"
	"encoding/json"
	"html/template"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"github.com/houle-dev/houle/gateway/internal/access"
)

var (
	//go:embed openapi.swagger.json
	generated []byte
	//go:embed page.html
	layout string
)

type object = map[string]any

// document is what the generator wrote, with what only the gateway knows: tokens, roles and idempotency keys.
var document = sync.OnceValue(func() (document object) {
	_ = json.Unmarshal(generated, &document) // it is generated, and tested
	document["info"] = object{"title": "Houle", "version": "v1", "description": "Every call needs the header Authorization: Bearer TOKEN."}
	document["securityDefinitions"] = object{"token": object{"type": "apiKey", "in": "header", "name": "Authorization"}}
	document["security"] = []object{{"token": []string{}}}
	// A method's second route has a number after its name.
	number := regexp.MustCompile(`\d+$`)
	for _, operations := range document["paths"].(object) {
		for _, operation := range operations.(object) {
			operation := operation.(object)
			method, err := access.Method("houle.v1." + strings.Replace(number.ReplaceAllString(operation["operationId"].(string), ""), "_", "/", 1))
			if err != nil {
				continue
			}
			operation["x-access"] = access.Who(method)
			if parameters, _ := operation["parameters"].([]any); access.Changes(method) {
				operation["parameters"] = append(parameters, object{
					"name": "Idempotency-Key", "in": "header", "type": "string", "maxLength": 200, "description": "A repeat with the same key gets the first call's reply.",
				})
			}
		}
	}
	return document
})

// ServeDocument serves OpenAPI 2.0.
func ServeDocument(w http.ResponseWriter, _ *http.Request) error {
	w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(w).Encode(document())
}

var page = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"upper": strings.ToUpper,
		"named": func(schema object) string {
			reference, _ := schema["$ref"].(string)
			return strings.TrimPrefix(reference, "#/definitions/")
		},
		"about": func(thing object) string {
			var parts []string
			for _, key := range []string{"summary", "title", "description"} {
				part, _ := thing[key].(string)
				parts = append(parts, part)
			}
			return strings.TrimSpace(strings.Join(parts, " "))
		},
	}).Parse(layout))
})

// ServePage serves the document for people, with no script and nothing from elsewhere.
func ServePage(w http.ResponseWriter, _ *http.Request) error {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'")
	return page().Execute(w, document())
}
