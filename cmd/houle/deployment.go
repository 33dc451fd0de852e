package main

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
	"google.golang.org/grpc"

	"github.com/houle-dev/houle/internal/certs"
	"github.com/houle-dev/houle/internal/rpc"
)

// loadEnvFile takes the variables that the environment lacks from the NAME=VALUE lines of HOULE_ENV_FILE.
func loadEnvFile() error {
	path := os.Getenv("HOULE_ENV_FILE")
	if path == "" {
		return nil
	}
	content, err := readText(path)
	for line := range strings.Lines(content) {
		if name, value, ok := strings.Cut(strings.TrimSpace(line), "="); ok && !strings.HasPrefix(name, "#") && os.Getenv(name) == "" {
			err = cmp.Or(err, os.Setenv(name, value))
		}
	}
	return err
}

// require names the first variable that a part of a split deployment lacks.
func require(command string, variables ...string) error {
	for _, variable := range variables {
		if os.Getenv(variable) == "" {
			return rpc.Invalid("`houle %s` needs %s, which `houle provision` makes. On one workstation, `houle up` needs no setting.", command, variable)
		}
	}
	return nil
}

// numberIn reads a variable that holds a count.
func numberIn(variable string, otherwise int) (int, error) {
	value := os.Getenv(variable)
	if value == "" {
		return otherwise, nil
	}
	number, err := strconv.Atoi(value)
	if err != nil || number < 0 {
		return 0, rpc.Invalid("%s should be a whole number, such as 8, not %q.", variable, value)
	}
	return number, nil
}

// listIn reads a variable that holds names, with commas or spaces between them, in lower case.
func listIn(variable string) []string {
	return strings.Fields(strings.ToLower(strings.ReplaceAll(os.Getenv(variable), ",", " ")))
}

// addressOf is where a part of a split deployment is called.
func addressOf(name string) string {
	variable := "HOULE_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_")) + "_ADDR"
	return cmp.Or(os.Getenv(variable), fmt.Sprint("127.0.0.1:", 7401+slices.Index(append(slices.Clip(serviceNames), "hub"), name)))
}

// urlOf is the same for a part that speaks HTTP.
func urlOf(name string) string {
	if certs.Authority() != "" {
		return "https://" + addressOf(name)
	}
	return "http://" + addressOf(name)
}

func listenSecurely(address string) (net.Listener, error) {
	listener, err := listen(address)
	if err != nil {
		return nil, err
	}
	return certs.Secure(listener)
}

// dialService connects to a service, with TLS if the deployment has an authority.
func dialService(name, token string) (*grpc.ClientConn, error) {
	if certs.Authority() == "" {
		return rpc.Dial(addressOf(name), token)
	}
	trust, err := certs.Client()
	if err != nil {
		return nil, err
	}
	return rpc.Dial(addressOf(name), token, rpc.WithTLS(trust))
}

// natsOptions insist on TLS if the deployment has an authority.
func natsOptions() []nats.Option {
	if certs.Authority() == "" {
		return nil
	}
	return []nats.Option{nats.RootCAs(certs.Authority())}
}
