// The servers are those of clients/test_packages.py, which runs these tests.
package memgrpc_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"memgrpc"
	pb "memgrpc/gen/memgrpc/v1"
)

var (
	ctx       = context.Background()
	cert, key = os.Getenv("TEST_CERT"), os.Getenv("TEST_KEY")
	note      = memgrpc.NewMemory{Content: "Keeps bees"}
	bees      = memgrpc.Query{Text: "bees"}
	strict    = memgrpc.Options{
		Address: os.Getenv("TEST_STRICT"), Token: os.Getenv("TEST_STRICT_TOKEN"),
		CAFile: cert, CertFile: cert, KeyFile: key, RetryFor: time.Minute,
	}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

func equal(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// failed checks the kind of an error, and returns its details.
func failed(t *testing.T, err, kind error) (details *memgrpc.Error) {
	t.Helper()
	if !errors.Is(err, kind) || !errors.As(err, &details) {
		t.Fatalf("got %v, want %v", err, kind)
	}
	return details
}

// connect returns a client, and the test's own scope.
func connect(t *testing.T, options memgrpc.Options) (*memgrpc.Client, memgrpc.Scope) {
	client := must(memgrpc.Connect(options))
	t.Cleanup(func() { client.Close() })
	return client, client.Scope(memgrpc.ScopeID{UserID: t.Name(), ModelID: "go"})
}

func all[T any](items *memgrpc.Iterator[T]) (found []T, err error) {
	for items.Next() {
		found = append(found, items.Value())
	}
	return found, items.Err()
}

func TestAWriteWhoseReplyIsLostIsStoredOnce(t *testing.T) {
	client, ana := connect(t, memgrpc.Options{Address: os.Getenv("TEST_LOSING"), RetryFor: time.Minute})
	must(ana.Remember(ctx, memgrpc.NewMemory{Content: "lose-go."}))
	equal(t, len(must(all(ana.Memories(ctx, memgrpc.Filter{})))), 1)

	log := pb.NewToolLogServiceClient(client)
	write := &pb.LogToolCallRequest{Scope: ana.Proto(), ToolCall: &pb.ToolCall{ToolName: "lose-goStub."}}
	must(log.LogToolCall(ctx, write))
	must(log.LogToolCall(ctx, write))
	list := &pb.ListToolCallsRequest{Scope: ana.Proto(), PageSize: 1}
	calls := memgrpc.Paginate(ctx, log.ListToolCalls, list, (*pb.ListToolCallsResponse).GetToolCalls)
	equal(t, len(must(all(calls))), 2)
	equal(t, write.RequestId+list.PageToken, "")
}

func TestACallersOwnRequestIDIsKept(t *testing.T) {
	_, ana := connect(t, memgrpc.Options{})
	order := memgrpc.NewMemory{Content: "Bike", RequestID: "order-1"}
	equal(t, must(ana.Remember(ctx, order)).ID, must(ana.Remember(ctx, order)).ID)
	order.Content = "Car"
	failed(t, errorOf(ana.Remember(ctx, order)), memgrpc.ErrAlreadyExists)
}

func TestTokens(t *testing.T) {
	client, stranger := connect(t, memgrpc.Options{Token: "wrong"})
	equal(t, strings.Contains(fmt.Sprintf("%+v %#v", client, client), "wrong"), false)
	err := errorOf(stranger.Remember(ctx, note))
	failed(t, err, memgrpc.ErrUnauthenticated)
	equal(t, status.Code(err), codes.Unauthenticated)
	equal(t, errors.Is(err, memgrpc.ErrNotFound), false)
	reading := metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+os.Getenv("TEST_READ_TOKEN"))
	failed(t, errorOf(stranger.Remember(reading, note)), memgrpc.ErrPermissionDenied)
}

func TestAUnixSocket(t *testing.T) {
	_, ana := connect(t, memgrpc.Options{Address: os.Getenv("TEST_SOCKET")})
	equal(t, must(ana.Remember(ctx, note)).Content, note.Content)
}

func TestMutualTLSAndOneWarningWithNoEmbedder(t *testing.T) {
	var warnings []string
	options := strict
	options.OnWarning = func(message string) { warnings = append(warnings, message) }
	_, ana := connect(t, options)
	must(ana.Remember(ctx, note))
	must(ana.Search(ctx, bees))
	found := must(ana.Search(ctx, bees))
	equal(t, found.Hits[0].Content, note.Content)
	equal(t, warnings, found.Warnings[:1])
}

func TestAServerThatCannotBeReachedSaysWhatToCheck(t *testing.T) {
	for hint, options := range map[string]memgrpc.Options{
		"refused":            {Address: os.Getenv("TEST_REFUSING")},
		"use tls:":           {Address: strict.Address},
		"unknown authority":  {Address: "tls://" + strict.Address},
		"demands a CertFile": {Address: strict.Address, CAFile: cert},
	} {
		options.RetryFor = 50 * time.Millisecond
		_, ana := connect(t, options)
		message := failed(t, errorOf(ana.Search(ctx, bees)), memgrpc.ErrUnavailable).Message
		if !strings.Contains(message, hint) {
			t.Errorf("%q lacks %q", message, hint)
		}
	}
}

func TestACallPastTheRateLimitIsTriedAgain(t *testing.T) {
	burst := func(retryFor time.Duration, count int) (err error) {
		options := strict
		options.RetryFor = retryFor
		_, ana := connect(t, options)
		results := make(chan error)
		for n := 0; n < count; n++ {
			go func() { results <- errorOf(all(ana.Memories(ctx, memgrpc.Filter{}))) }()
		}
		for n := 0; n < count; n++ {
			if result := <-results; result != nil {
				err = result
			}
		}
		return err
	}
	equal(t, failed(t, burst(-1, 100), memgrpc.ErrResourceExhausted).Reason, "RATE_LIMITED")
	equal(t, burst(time.Minute, 6), nil)
}

func TestARequestPastTheServersSizeIsBadInput(t *testing.T) {
	_, ana := connect(t, strict)
	err := errorOf(ana.Remember(ctx, memgrpc.NewMemory{Content: strings.Repeat("x", 3<<20)}))
	equal(t, strings.Contains(err.Error(), "max_message_bytes"), true)
	equal(t, failed(t, err, memgrpc.ErrInvalidArgument).Reason, "LIMIT_EXCEEDED")
}

func TestHowACallEnds(t *testing.T) {
	client, ana := connect(t, memgrpc.Options{Address: os.Getenv("TEST_SILENT"), Timeout: 30 * time.Millisecond})
	failed(t, errorOf(ana.Search(ctx, bees)), context.DeadlineExceeded)
	patient, cancel := context.WithTimeout(ctx, time.Hour)
	time.AfterFunc(60*time.Millisecond, cancel)
	failed(t, errorOf(ana.Search(patient, bees)), context.Canceled)
	client.Close()
	failed(t, errorOf(ana.Search(ctx, bees)), memgrpc.ErrFailedPrecondition)
}

func TestAStreamHasTheTokenAndOurErrors(t *testing.T) {
	client, ana := connect(t, memgrpc.Options{})
	watch := pb.NewWatchServiceClient(client)
	changes := must(watch.Watch(ctx, &pb.WatchRequest{Scope: ana.Proto()}))
	must(changes.Recv())
	id := must(ana.Remember(ctx, note)).ID
	reply := must(changes.Recv())
	for len(reply.Changes) == 0 {
		reply = must(changes.Recv())
	}
	equal(t, reply.Changes[0].Id, id)
	refused := must(watch.Watch(ctx, &pb.WatchRequest{Scope: ana.Proto(), Kinds: []string{"none"}}))
	failed(t, errorOf(refused.Recv()), memgrpc.ErrInvalidArgument)
}

func TestAProxyGetsTheSameRouteAsFromPython(t *testing.T) {
	var sent metadata.MD
	see := func(ctx context.Context, _ string, _, _ any, _ *grpc.ClientConn, _ grpc.UnaryInvoker, _ ...grpc.CallOption) error {
		sent, _ = metadata.FromOutgoingContext(ctx)
		return nil
	}
	client, _ := connect(t, memgrpc.Options{DialOptions: []grpc.DialOption{grpc.WithUnaryInterceptor(see)}})
	must(client.Scope(memgrpc.ScopeID{UserID: "ana"}).Search(ctx, bees))
	equal(t, sent.Get("memgrpc-route"), []string{os.Getenv("TEST_ROUTE")})
}

func TestBadOptionsAreRefusedByName(t *testing.T) {
	for field, cases := range map[string][]memgrpc.Options{
		"Address":  {{Address: "http://127.0.0.1:50051"}, {Address: "127.0.0.1:99999"}, {Address: "host"}},
		"Token":    {{Token: "a\nb"}},
		"CAFile":   {{CAFile: "missing.pem"}, {CAFile: "go.mod"}},
		"CertFile": {{CertFile: cert}, {CertFile: key, KeyFile: cert}},
	} {
		for _, options := range cases {
			equal(t, failed(t, errorOf(memgrpc.Connect(options)), memgrpc.ErrInvalidArgument).Field, field)
		}
	}
}
