// Package certs turns the HOULE_TLS_ variables into TLS for listeners, for Go's clients and for git.
package certs

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"os"
)

// Authority is the file of the certificates that sign the other parts' own. Empty means that they speak no TLS.
func Authority() string { return os.Getenv("HOULE_TLS_CA") }

// Serves says whether this process's listeners speak TLS.
func Serves() bool { return os.Getenv("HOULE_TLS_CERT")+os.Getenv("HOULE_TLS_KEY") != "" }

// Scheme is that of this process's own addresses.
func Scheme() string {
	if Serves() {
		return "https"
	}
	return "http"
}

// Secure wraps a listener in TLS, if a certificate is configured.
func Secure(listener net.Listener) (net.Listener, error) {
	if !Serves() {
		return listener, nil
	}
	// Read for each connection, so that a renewed certificate needs no restart.
	load := func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		pair, err := tls.LoadX509KeyPair(os.Getenv("HOULE_TLS_CERT"), os.Getenv("HOULE_TLS_KEY"))
		return &pair, err
	}
	if _, err := load(nil); err != nil {
		return nil, fmt.Errorf("HOULE_TLS_CERT and HOULE_TLS_KEY must name a certificate and its key, in PEM: %w", err)
	}
	return tls.NewListener(listener, &tls.Config{GetCertificate: load, NextProtos: []string{"h2", "http/1.1"}}), nil
}

// Client trusts the Authority alone if there is one, and else the system's.
func Client() (*tls.Config, error) {
	if Authority() == "" {
		return &tls.Config{}, nil
	}
	pem, err := os.ReadFile(Authority())
	roots := x509.NewCertPool()
	if err != nil || !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("HOULE_TLS_CA names %s, which is not a readable file of PEM certificates", Authority())
	}
	return &tls.Config{RootCAs: roots}, nil
}
