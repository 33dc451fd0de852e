package environ

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// WithCaches points toolchains at folders that a confined job may write, while they go on reading the user's
// settings and downloads.
func (v Variables) WithCaches(cache, temp string) Variables {
	in := func(name string) string { return filepath.Join(cache, name) }
	link(cache, "cargo", v.Folder("CARGO_HOME", ".cargo"), "config", "config.toml")
	link(cache, "gradle", v.Folder("GRADLE_USER_HOME", ".gradle"), "gradle.properties", "init.gradle", "init.d")
	link(cache, "xdg", v.Folder("XDG_CACHE_HOME", ".cache"), "ms-playwright", "puppeteer", "Cypress")

	return v.With(Variables{
		"TMPDIR": temp, "TMP": temp, "TEMP": temp, "XDG_RUNTIME_DIR": temp,
		"XDG_CACHE_HOME": in("xdg"), "XDG_STATE_HOME": in("state"), "NETRC": os.DevNull,

		"GOCACHE": in("go-build"), "GOPATH": in("go"), "GOMODCACHE": in("go/pkg/mod"), "GOBIN": in("go/bin"), "GOPROXY": v.goProxy(),

		"npm_config_cache": in("npm"), "NPM_CONFIG_CACHE": "", "npm_config_update_notifier": "false",
		"pnpm_config_store_dir": in("pnpm"), "PNPM_HOME": in("pnpm"), "YARN_CACHE_FOLDER": "", "YARN_GLOBAL_FOLDER": in("yarn"),
		"BUN_INSTALL_CACHE_DIR": in("bun"),

		"PIP_CACHE_DIR": in("pip"), "UV_CACHE_DIR": in("uv"), "POETRY_CACHE_DIR": in("poetry"), "POETRY_VIRTUALENVS_IN_PROJECT": "true",
		// A hard link would let a job change the cache's copy, and another job's, through its own.
		"UV_LINK_MODE": "copy", "pnpm_config_package_import_method": "clone-or-copy",

		"CARGO_HOME": in("cargo"), "CARGO_TARGET_DIR": "", "CARGO_BUILD_BUILD_DIR": in("cargo-build/{workspace-path-hash}"),

		"GRADLE_USER_HOME": in("gradle"), "MAVEN_USER_HOME": in("maven"), "GRADLE_RO_DEP_CACHE": existing(v.Folder("GRADLE_USER_HOME", ".gradle") + "/caches"),
		"MAVEN_OPTS":        strings.TrimSpace(v["MAVEN_OPTS"] + " -Dmaven.repo.local=" + in("maven/repository") + " -Dmaven.repo.local.tail=" + v.Folder("", ".m2/repository")),
		"JAVA_TOOL_OPTIONS": strings.TrimSpace(v["JAVA_TOOL_OPTIONS"] + " -Djava.io.tmpdir=" + temp),
	})
}

// goProxy puts the user's module cache, which has a proxy's layout, before their proxy.
func (v Variables) goProxy() string {
	saved, _ := os.ReadFile(cmp.Or(v["GOENV"], v.Folder("XDG_CONFIG_HOME", ".config")+"/go/env"))
	settings := Variables{"HOME": v["HOME"]}
	for line := range strings.Lines(string(saved)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		settings[name] = value
	}
	settings = settings.With(v)
	gopath, _, _ := strings.Cut(settings.Folder("GOPATH", "go"), ":")
	downloads := existing(cmp.Or(settings["GOMODCACHE"], gopath+"/pkg/mod") + "/cache/download")
	if downloads == "" {
		return settings["GOPROXY"]
	}
	return (&url.URL{Scheme: "file", Path: downloads}).String() + "," + cmp.Or(settings["GOPROXY"], "https://proxy.golang.org,direct")
}

// link makes the user's own files appear in a folder of the cache.
func link(cache, folder, from string, names ...string) {
	root, err := os.OpenRoot(cache) // jobs write here, and may have left a link that leads outside
	if err != nil {
		return
	}
	defer root.Close()
	for _, name := range names {
		if target := existing(filepath.Join(from, name)); target != "" && root.MkdirAll(folder, 0o755) == nil {
			_ = root.Symlink(target, filepath.Join(folder, name)) // usually there already
		}
	}
}

func existing(path string) string {
	if _, err := os.Stat(path); err != nil {
		return ""
	}
	return path
}
