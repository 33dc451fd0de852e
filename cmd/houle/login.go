package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/oauth2"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/houle-dev/houle/cmd/houle/internal/local"
	"github.com/houle-dev/houle/internal/certs"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func loginCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "login URL", Short: "Point your commands, and `houle mcp`, at a shared server", Args: cobra.ExactArgs(1),
		Long: "Point your commands, and `houle mcp`, at a shared server.\n\n" +
			"It signs you in with a browser if the server has an identity provider, and otherwise reads a token.",
		Example: "  houle login https://houle.example.com\n  houle login https://houle.example.com --with-token < token.txt",
	}
	withToken := command.Flags().Bool("with-token", false, "read a token from the standard input, even if there is an identity provider")
	command.RunE = atHome(func(command *cobra.Command, home local.Home, args []string) (err error) {
		ctx, login := command.Context(), &houlev1.Login{Url: strings.TrimRight(args[0], "/")}
		server, err := parseServerURL(login.Url)
		if err != nil {
			return err
		}
		if ip := net.ParseIP(server.Hostname()); server.Scheme == "http" && !ip.IsLoopback() && server.Hostname() != "localhost" {
			tell("%s has no TLS, so anyone on the way can read your token.", login.Url)
		}
		var methods struct{ OIDC bool }
		if answer, err := askServer(ctx, login.Url+"/auth/methods", nil); err != nil {
			return err
		} else if json.Unmarshal(answer, &methods) != nil {
			return rpc.Invalid("%s answers, but not as a Houle server does.", login.Url)
		}
		if methods.OIDC && !*withToken {
			login.Token, err = signInWithBrowser(ctx, login.Url)
		} else {
			login.Token, err = readHidden("Token: ")
		}
		if err != nil {
			return err
		}
		c, err := dial(login.Url, login.Token)
		if err != nil {
			return err
		}
		caller, err := c.gateway.GetCaller(ctx, &houlev1.GetCallerRequest{})
		if err != nil {
			return err
		}
		if login.User = caller.Name; home.SetLogin(login) != nil {
			return fmt.Errorf("the login cannot be stored in %s", home.Private())
		}
		login.Token = ""
		return show(login, func() {
			say("You are %s on %s. `houle logout` goes back to this machine's own server.", login.User, login.Url)
		})
	})
	return command
}

func logoutCommand() *cobra.Command {
	return &cobra.Command{
		Use: "logout", Short: "Forget the shared server, and go back to this machine's own", Args: cobra.NoArgs,
		RunE: atHome(func(_ *cobra.Command, home local.Home, _ []string) error {
			was := home.Login()
			if err := home.SetLogin(nil); err != nil {
				return err
			}
			return show(&houlev1.Login{Url: was.GetUrl(), User: was.GetUser()}, func() {
				if say("Your commands now use this machine's own server."); was != nil {
					say("The token stays valid on %s until it expires or is revoked.", was.Url)
				}
			})
		}),
	}
}

// tellIfLoggedIn is for the commands that never go to a shared server.
func tellIfLoggedIn(home local.Home) {
	if login := home.Login(); login != nil {
		tell("Your commands go to %s, as %s. This is about this machine's own server.", login.Url, login.User)
	}
}

// signInWithBrowser waits on loopback for the code that ends a sign-in, as RFC 8252 has native programs do.
func signInWithBrowser(ctx context.Context, server string) (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	verifier, tokens := oauth2.GenerateVerifier(), make(chan string, 1)
	host, _ := os.Hostname()
	page := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token := &houlev1.ApiToken{}
		answer, err := askServer(ctx, server+"/auth/token", url.Values{"code": {r.FormValue("code")}, "verifier": {verifier}, "name": {"CLI on " + host}})
		if err != nil || protojson.Unmarshal(answer, token) != nil {
			http.Error(w, "This is not the sign-in that `houle login` is waiting for.", http.StatusBadRequest)
			return
		}
		_, _ = fmt.Fprintln(w, "You are signed in to Houle, and can close this page.")
		select {
		case tokens <- token.Token:
		default:
		}
	})}
	go func() { _ = page.Serve(listener) }()
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	defer page.Shutdown(ctx) //nolint:errcheck // only the page's text is at stake

	link := fmt.Sprintf("%s/auth/oidc?port=%d&challenge=%s", server, listener.Addr().(*net.TCPAddr).Port, oauth2.S256ChallengeFromVerifier(verifier))
	tell("Sign in with a browser on this machine:\n%s", link)
	openBrowser(link, false)
	select {
	case token := <-tokens:
		return token, nil
	case <-ctx.Done():
		return "", errors.New("Nobody signed in. Try again, or make a token in the app and use --with-token.")
	}
}

// askServer calls one of the pages that need no token: with GET, or with POST if there is a form.
func askServer(ctx context.Context, address string, form url.Values) ([]byte, error) {
	trust, err := certs.Client()
	if err != nil {
		return nil, err
	}
	method := http.MethodGet
	if form != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(form.Encode()))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := (&http.Client{Timeout: 30 * time.Second, Transport: &http.Transport{TLSClientConfig: trust}}).Do(request)
	if err != nil {
		return nil, fmt.Errorf("The server cannot be reached (%w). If its certificate is from a private authority, name that in HOULE_TLS_CA.", errors.Unwrap(err))
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, 1<<16))
	if response.StatusCode != http.StatusOK {
		return nil, rpc.Invalid("%s answered %s: %s", address, response.Status, text.Head(text.Line(string(answer)), 300))
	}
	return answer, err
}
