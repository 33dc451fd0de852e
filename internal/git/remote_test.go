package git

import "testing"

func TestAllAddressesOfARepositoryAreTheSame(t *testing.T) {
	for _, url := range []string{
		"https://git.example/Team/app.git", "https://user@git.example:8443/team/app/", "git@git.example:team/app.git", "ssh://git@git.example:22/team/app",
	} {
		if got := Canonical(url); got != "git.example/team/app" || !IsURL(url) {
			t.Errorf("%s is %s", url, got)
		}
	}
	if IsURL("/home/a:b") {
		t.Error("a path with a colon was taken for an address")
	}
}
