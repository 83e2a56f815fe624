package memgrpc

// What every call gets, through a scope or a generated stub: the token, a deadline, retries under
// one request id, and errors as our own type.

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "memgrpc/gen/memgrpc/v1"
)

// Far below any CPU's rate of embedding. It sets the extra time for large writes.
const timePerByte = time.Second / 2000

var _ grpc.ClientConnInterface = (*Client)(nil)

// Invoke is how a generated stub makes a call. It does not change the request.
func (c *Client) Invoke(ctx context.Context, method string, request, reply any, options ...grpc.CallOption) error {
	timeout := c.timeout
	if message, ok := request.(proto.Message); ok && message.ProtoReflect().IsValid() {
		if write := withRequestID(message); write != nil {
			request = write
			if size := proto.Size(write); size > 4096 && timeout > 0 {
				timeout += time.Duration(size-4096) * timePerByte
			}
		}
		ctx = withRoute(ctx, message)
	}
	ctx = c.withToken(ctx)
	if _, hasDeadline := ctx.Deadline(); !hasDeadline && timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	var lastTry time.Time
	for usualPause := 20 * time.Millisecond; ; usualPause *= 2 {
		var trailer metadata.MD
		own := []grpc.CallOption{grpc.Trailer(&trailer)}
		failure := c.connection.Invoke(ctx, method, request, reply, append(own, options...)...)
		if failure == nil {
			return nil
		}
		err := c.translate(ctx, failure, trailer)
		if lastTry.IsZero() {
			lastTry = time.Now().Add(c.retryFor)
			if deadline, ok := ctx.Deadline(); ok && deadline.Before(lastTry) {
				lastTry = deadline
			}
		}
		if usualPause > 500*time.Millisecond {
			usualPause = 500 * time.Millisecond
		}
		pause := usualPause/2 + usualPause*time.Duration(randomBytes(1)[0])/256
		if !err.isPassing() || pause > time.Until(lastTry) {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done(): // the next try fails at once, and says why
		}
	}
}

// NewStream is how a generated stub opens a stream. A stream has no default deadline, and is not
// opened again: its caller knows where it was.
func (c *Client) NewStream(ctx context.Context, desc *grpc.StreamDesc, method string, options ...grpc.CallOption) (grpc.ClientStream, error) {
	opened, err := c.connection.NewStream(c.withToken(ctx), desc, method, options...)
	if err != nil {
		return nil, c.translate(ctx, err, nil)
	}
	return stream{opened, c, ctx}, nil
}

type stream struct {
	grpc.ClientStream
	client *Client
	ctx    context.Context // the caller's; the stream's own is cancelled however it ends
}

func (s stream) RecvMsg(message any) error {
	err := s.ClientStream.RecvMsg(message)
	if err == nil || err == io.EOF {
		return err
	}
	return s.client.translate(s.ctx, err, s.Trailer())
}

// withRequestID returns a write with an id, so that one that was stored but not acknowledged is
// safe to send again. It returns nil for a read: writes, and only they, have the field.
func withRequestID(request proto.Message) proto.Message {
	given := request.ProtoReflect()
	field := given.Descriptor().Fields().ByName("request_id")
	if field == nil {
		return nil
	}
	if given.Has(field) {
		return request
	}
	return withText(request, field.Name(), hex.EncodeToString(randomBytes(16)))
}

// withText returns a shallow copy of a message, with one field set.
func withText[M proto.Message](message M, name protoreflect.Name, text string) M {
	given := message.ProtoReflect()
	copied := given.New()
	given.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		copied.Set(field, value)
		return true
	})
	copied.Set(given.Descriptor().Fields().ByName(name), protoreflect.ValueOfString(text))
	return copied.Interface().(M)
}

// withRoute lets a proxy send one user's calls to one node. It is hashed, since proxies log headers.
func withRoute(ctx context.Context, request proto.Message) context.Context {
	var namespace, name string
	switch request := request.(type) {
	case interface{ GetScope() *pb.Scope }:
		namespace, name = request.GetScope().GetNamespace(), request.GetScope().GetUserId()
	case interface{ GetWorkspace() *pb.WorkspaceId }:
		namespace, name = request.GetWorkspace().GetNamespace(), request.GetWorkspace().GetName()
	default:
		return ctx
	}
	hash := sha256.Sum256([]byte(firstSet(namespace, "default") + "\x00" + name))
	return metadata.AppendToOutgoingContext(ctx, "memgrpc-route", hex.EncodeToString(hash[:8]))
}

// withToken leaves alone a context that has a token of its own.
func (c *Client) withToken(ctx context.Context) context.Context {
	given, _ := metadata.FromOutgoingContext(ctx)
	if c.target.token() == "" || len(given.Get("authorization")) > 0 {
		return ctx
	}
	return metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+c.target.token())
}

func randomBytes(count int) []byte {
	bytes := make([]byte, count)
	if _, err := rand.Read(bytes); err != nil {
		panic(err) // as Read itself does in later versions of Go
	}
	return bytes
}
