// Package memgrpc is the client of memgrpc, long-term memory for AI agents.
//
// Connect once, and take a Scope for each user. A Client is also the connection of the generated
// stubs in memgrpc/gen/memgrpc/v1, which have every other method of the API.
package memgrpc

import (
	"log"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"

	pb "memgrpc/gen/memgrpc/v1"
)

// Options says where the server is and how to call it. The zero value is ready to use.
type Options struct {
	// HOST:PORT, tls://HOST:PORT or unix:PATH. Default: MEMGRPC_ADDRESS, or else 127.0.0.1:50051.
	Address string
	// Default: MEMGRPC_TOKEN.
	Token string
	// PEM files, any of which turns TLS on. The defaults are MEMGRPC_CA_FILE, MEMGRPC_CERT_FILE and
	// MEMGRPC_KEY_FILE. With no CAFile, the system's authorities are trusted.
	CAFile, CertFile, KeyFile string
	// For each call whose context has no deadline, with its retries. A large write gets more.
	// Default: a minute. A negative value sets no limit.
	Timeout time.Duration
	// How long to try again while the server is unreachable or overloaded. Default: 3 seconds.
	// A negative value turns retries off.
	RetryFor time.Duration
	// Told of what went wrong without failing a call. Default: the standard logger.
	OnWarning func(message string)
	// Added to the client's own, for example to trace calls.
	DialOptions []grpc.DialOption
}

// Client is a connection to one server. It is safe for concurrent use.
type Client struct {
	connection  *grpc.ClientConn
	target      target
	timeout     time.Duration
	retryFor    time.Duration
	warn        func(string)
	lastWarning atomic.Value
	isClosed    atomic.Bool
}

// Connect makes a client. It does not wait for the server, so it fails only on bad options.
func Connect(options Options) (*Client, error) {
	target, err := targetOf(options)
	if err != nil {
		return nil, err
	}
	// Dial, unlike NewClient, is in every version of gRPC, also those that distributions package.
	connection, err := grpc.Dial(target.name, append(target.options, options.DialOptions...)...)
	if err != nil {
		return nil, invalid("DialOptions", "cannot be used: %v", err)
	}
	client := &Client{
		connection: connection,
		target:     target,
		timeout:    firstSet(options.Timeout, time.Minute),
		retryFor:   firstSet(options.RetryFor, 3*time.Second),
		warn:       options.OnWarning,
	}
	if client.warn == nil {
		client.warn = func(message string) { log.Print("memgrpc: ", message) }
	}
	return client, nil
}

// Close ends the connection, and the calls that are under way.
func (c *Client) Close() error {
	if c.isClosed.Swap(true) {
		return nil
	}
	return c.connection.Close()
}

// ScopeID names a scope. Ids that are left out take the server's defaults, if it has any.
type ScopeID struct {
	UserID, ModelID, Namespace string
}

// Scope is one user's memory with one model. It is cheap to make, and safe for concurrent use.
type Scope struct {
	client *Client
	id     ScopeID
}

// Scope returns the scope with these ids, which need not exist yet.
func (c *Client) Scope(id ScopeID) Scope {
	return Scope{c, id}
}

// Proto returns the Scope field of a request to a generated stub.
func (s Scope) Proto() *pb.Scope {
	return &pb.Scope{UserId: s.id.UserID, ModelId: s.id.ModelID, Namespace: s.id.Namespace}
}

// warnIfKeywordOnly warns once, since every search would say the same.
func (c *Client) warnIfKeywordOnly(info *pb.SearchInfo) {
	if !info.GetKeywordOnly() || len(info.Warnings) == 0 {
		return
	}
	if warning := info.Warnings[0]; c.lastWarning.Swap(warning) != warning {
		c.warn(warning)
	}
}
