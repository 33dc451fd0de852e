// Package environ decides which variables a job gets.
package environ

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Variables are an environment.
type Variables map[string]string

var (
	allowed = strings.Fields(`PATH HOME USER LOGNAME SHELL LANG LANGUAGE TZ TERM COLORTERM NO_COLOR CI
		XDG_CONFIG_HOME XDG_DATA_HOME XDG_DATA_DIRS XDG_CACHE_HOME
		HTTP_PROXY HTTPS_PROXY NO_PROXY ALL_PROXY http_proxy https_proxy no_proxy all_proxy
		SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE REQUESTS_CA_BUNDLE GIT_SSL_CAINFO NIX_SSL_CERT_FILE
		CC CXX AR LD CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH LIBRARY_PATH LD_LIBRARY_PATH PKG_CONFIG_PATH MAKEFLAGS SDKROOT DEVELOPER_DIR
		GOROOT GOPATH GOFLAGS GOENV GOPROXY GOPRIVATE GONOPROXY GOSUMDB GONOSUMDB GOINSECURE GOTOOLCHAIN GOMODCACHE GOEXPERIMENT GOAMD64
		VIRTUAL_ENV JAVA_HOME JAVA_TOOL_OPTIONS ANDROID_HOME PLAYWRIGHT_BROWSERS_PATH`)
	allowedPrefixes = strings.Fields(`LC_ CGO_ CMAKE_ NODE_ NVM_ FNM_ VOLTA_ COREPACK_ npm_config_ NPM_CONFIG_ YARN_ PNPM_ BUN_ DENO_
		PYTHON PYENV_ PIP_ UV_ POETRY_ CONDA_ CARGO_ RUST MAVEN_ GRADLE_ SDKMAN_ RBENV_ GEM_ BUNDLE_ DOTNET_ ASDF_ MISE_ NIX_ HOMEBREW_`)
	secretWords = []string{"TOKEN", "SECRET", "PASSW", "AUTH", "CREDENTIAL", "_KEY"}

	// forAgents say where an agent finds its provider and its login. Only that agent's adapter passes them on.
	forAgents = strings.Fields(`ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN ANTHROPIC_BASE_URL ANTHROPIC_MODEL CLAUDE_CODE_OAUTH_TOKEN CLAUDE_CONFIG_DIR
		CLAUDE_CODE_MAX_RETRIES CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC DISABLE_TELEMETRY
		OPENAI_API_KEY OPENAI_BASE_URL CODEX_HOME GEMINI_API_KEY GOOGLE_GEMINI_BASE_URL GOOGLE_CLOUD_PROJECT GEMINI_CLI_HOME OPENROUTER_API_KEY
		HOULE_API_KEY CODEX_REFRESH_TOKEN_URL_OVERRIDE OPENCODE_DISABLE_MODELS_FETCH OPENCODE_DISABLE_DEFAULT_PLUGINS OPENCODE_DISABLE_LSP_DOWNLOAD DO_NOT_TRACK`)
)

// Own returns this process's variables.
func Own() Variables {
	own := Variables{}
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		own[name] = value
	}
	return own
}

// Keep returns what some job may need: that of ForJob, and what concerns agents.
func (v Variables) Keep(granted []string) Variables {
	return v.ForJob(slices.Concat(granted, forAgents))
}

// ForJob returns the toolchains' variables, and those that a person granted.
func (v Variables) ForJob(granted []string) Variables {
	kept := Variables{}
	for name, value := range v {
		toolchain := slices.ContainsFunc(allowedPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
		if slices.Contains(allowed, name) || slices.Contains(granted, name) || toolchain && !LooksSecret(name) {
			kept[name] = value
		}
	}
	return kept
}

// LooksSecret says whether a variable's name suggests a credential.
func LooksSecret(name string) bool {
	return slices.ContainsFunc(secretWords, func(word string) bool { return strings.Contains(strings.ToUpper(name), word) })
}

// With returns a copy with more variables. An empty value removes one.
func (v Variables) With(more Variables) Variables {
	merged := Variables{}
	maps.Copy(merged, v)
	for name, value := range more {
		if merged[name] = value; value == "" {
			delete(merged, name)
		}
	}
	return merged
}

// List returns the form that a process is started with.
func (v Variables) List() (list []string) {
	for _, name := range slices.Sorted(maps.Keys(v)) {
		list = append(list, name+"="+v[name])
	}
	return list
}

// Folder returns the folder that a variable names, or else its usual place in the home folder.
func (v Variables) Folder(name, inHome string) string {
	if v[name] != "" {
		return v[name]
	}
	return filepath.Join("/", v["HOME"], inHome)
}

// Find returns the path of a program on this environment's PATH, or "".
func (v Variables) Find(program string) string {
	dirs := filepath.SplitList(v["PATH"])
	if filepath.IsAbs(program) {
		dirs = []string{"/"}
	}
	for _, dir := range dirs {
		path := filepath.Join(dir, program)
		if info, err := os.Stat(path); filepath.IsAbs(dir) && err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return path
		}
	}
	return ""
}

// Pick returns those of the names that are set.
func (v Variables) Pick(names ...string) Variables {
	picked := Variables{}
	for _, name := range names {
		if v[name] != "" {
			picked[name] = v[name]
		}
	}
	return picked
}
