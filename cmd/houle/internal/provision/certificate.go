package provision

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"slices"
	"time"
)

// issue returns, in PEM, a key, its certificate for hosts, and the authority that signed it. The authority's own key
// is thrown away, so it can never vouch for anything else.
func issue(hosts []string) (string, error) {
	authorityKey, firstErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	key, secondErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err := errors.Join(firstErr, secondErr); err != nil {
		return "", err
	}
	from, until := time.Now().Add(-time.Hour), time.Now().AddDate(2, 0, 0)
	authority := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Houle authority"}, NotBefore: from, NotAfter: until,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	leaf := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Houle"}, NotBefore: from, NotAfter: until,
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, host := range hosts {
		if address := net.ParseIP(host); address != nil {
			leaf.IPAddresses = append(leaf.IPAddresses, address)
		} else {
			leaf.DNSNames = append(leaf.DNSNames, host)
		}
	}
	keyDER, keyErr := x509.MarshalPKCS8PrivateKey(key)
	leafDER, leafErr := x509.CreateCertificate(rand.Reader, leaf, authority, key.Public(), authorityKey)
	authorityDER, authorityErr := x509.CreateCertificate(rand.Reader, authority, authority, authorityKey.Public(), authorityKey)
	encode := func(kind string, der []byte) []byte { return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}) }
	return string(slices.Concat(encode("PRIVATE KEY", keyDER), encode("CERTIFICATE", leafDER), encode("CERTIFICATE", authorityDER))),
		errors.Join(keyErr, leafErr, authorityErr)
}
