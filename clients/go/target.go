package memgrpc

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"math"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"
)

// target is where the server is, and how to be let in.
type target struct {
	address string // as it was given
	name    string // as gRPC takes it
	hint    string // what to check when no server answers
	// A function, so that printing a client does not show its token.
	token   func() string
	options []grpc.DialOption
}

func targetOf(given Options) (target, error) {
	token := strings.TrimSpace(firstSet(given.Token, os.Getenv("MEMGRPC_TOKEN")))
	t := target{
		address: firstSet(given.Address, os.Getenv("MEMGRPC_ADDRESS"), "127.0.0.1:50051"),
		token:   func() string { return token },
		options: connectionOptions(),
	}
	if strings.IndexFunc(token, func(r rune) bool { return r < ' ' || r > '~' }) >= 0 {
		return t, invalid("Token", "may hold printable ASCII only")
	}
	if strings.HasPrefix(t.address, "unix:") {
		path := strings.TrimPrefix(strings.TrimPrefix(t.address, "unix:"), "//")
		dial := func(ctx context.Context, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", path)
		}
		t.name = "passthrough:///localhost"
		t.options = append(t.options, grpc.WithContextDialer(dial), grpc.WithInsecure())
		return t, nil
	}
	place := strings.TrimPrefix(t.address, "tls://")
	host, port, _ := net.SplitHostPort(place)
	if _, err := strconv.ParseUint(port, 10, 16); err != nil || host == "" || strings.Contains(host, "/") {
		return t, invalid("Address", "is %q; it must be HOST:PORT, tls://HOST:PORT or unix:PATH", t.address)
	}
	t.name = "passthrough:///" + place
	config, err := tlsConfig(given)
	if err != nil {
		return t, err
	}
	if place == t.address && config.RootCAs == nil && config.Certificates == nil {
		t.hint = ". If one runs there with TLS, use tls:// or give CAFile"
		t.options = append(t.options, grpc.WithInsecure())
		return t, nil
	}
	t.hint = ". If one runs there, check that its certificate has this name and is signed by " +
		"CAFile, and whether it demands a CertFile with its KeyFile"
	t.options = append(t.options, grpc.WithTransportCredentials(credentials.NewTLS(config)))
	return t, nil
}

func connectionOptions() []grpc.DialOption {
	reconnect := backoff.DefaultConfig
	reconnect.BaseDelay, reconnect.MaxDelay = 100*time.Millisecond, 500*time.Millisecond
	return []grpc.DialOption{
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: 20 * time.Second}),
		// Servers and proxies with gRPC's defaults throw out a client that pings more often.
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 310 * time.Second, Timeout: 20 * time.Second}),
	}
}

func tlsConfig(given Options) (*tls.Config, error) {
	config := &tls.Config{}
	if caFile := firstSet(given.CAFile, os.Getenv("MEMGRPC_CA_FILE")); caFile != "" {
		authorities, err := os.ReadFile(caFile)
		if err != nil {
			return nil, invalid("CAFile", "cannot be read: %v", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, invalid("CAFile", "%s is not a PEM file of certificates", caFile)
		}
	}
	certFile := firstSet(given.CertFile, os.Getenv("MEMGRPC_CERT_FILE"))
	keyFile := firstSet(given.KeyFile, os.Getenv("MEMGRPC_KEY_FILE"))
	if (certFile == "") != (keyFile == "") {
		return nil, invalid("CertFile", "and KeyFile must be given together")
	}
	if certFile != "" {
		certificate, err := tls.LoadX509KeyPair(certFile, keyFile)
		if err != nil {
			return nil, invalid("CertFile", "and KeyFile cannot be used: %v", err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return config, nil
}
