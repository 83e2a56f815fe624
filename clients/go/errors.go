package memgrpc

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

// Error is what every call returns when it fails. Get it with errors.As.
type Error struct {
	Code codes.Code
	// Stays the same between releases, such as "NOT_FOUND" or "LIMIT_EXCEEDED".
	Reason string
	// The part of the request at fault, or "".
	Field   string
	Message string
}

// These match any error of their code, with errors.Is. So do context.Canceled and
// context.DeadlineExceeded. After the latter, a write may or may not have been stored.
var (
	ErrInvalidArgument    error = kind(codes.InvalidArgument)
	ErrNotFound           error = kind(codes.NotFound)
	ErrAlreadyExists      error = kind(codes.AlreadyExists)
	ErrAborted            error = kind(codes.Aborted)
	ErrFailedPrecondition error = kind(codes.FailedPrecondition)
	ErrOutOfRange         error = kind(codes.OutOfRange)
	ErrUnauthenticated    error = kind(codes.Unauthenticated)
	ErrPermissionDenied   error = kind(codes.PermissionDenied)
	ErrResourceExhausted  error = kind(codes.ResourceExhausted)
	ErrUnavailable        error = kind(codes.Unavailable)
)

type kind codes.Code

func (k kind) Error() string { return "memgrpc: " + codes.Code(k).String() }

func (e *Error) Error() string { return "memgrpc: " + e.Message }

// Is serves errors.Is.
func (e *Error) Is(target error) bool {
	return target == kind(e.Code) ||
		target == context.Canceled && e.Code == codes.Canceled ||
		target == context.DeadlineExceeded && e.Code == codes.DeadlineExceeded
}

// GRPCStatus serves status.Code and status.FromError.
func (e *Error) GRPCStatus() *status.Status { return status.New(e.Code, e.Message) }

func (e *Error) isPassing() bool {
	return e.Code == codes.Unavailable || e.Reason == "OVERLOADED" || e.Reason == "RATE_LIMITED"
}

var codeNames = strings.Fields(`OK CANCELLED UNKNOWN INVALID_ARGUMENT DEADLINE_EXCEEDED NOT_FOUND
	ALREADY_EXISTS PERMISSION_DENIED RESOURCE_EXHAUSTED FAILED_PRECONDITION ABORTED OUT_OF_RANGE
	UNIMPLEMENTED INTERNAL UNAVAILABLE DATA_LOSS UNAUTHENTICATED`)

func newError(code codes.Code, message string) *Error {
	if int(code) >= len(codeNames) {
		code = codes.Unknown
	}
	return &Error{Code: code, Reason: codeNames[code], Message: message}
}

func invalid(field, problem string, values ...any) *Error {
	err := newError(codes.InvalidArgument, field+" "+fmt.Sprintf(problem, values...))
	err.Field = field
	return err
}

func (c *Client) translate(ctx context.Context, failure error, trailer metadata.MD) *Error {
	code, message := status.Code(failure), status.Convert(failure).Message()
	if reason := trailer.Get("memgrpc-reason"); len(reason) > 0 {
		field, _ := url.PathUnescape(strings.Join(trailer.Get("memgrpc-field"), ""))
		return &Error{Code: code, Reason: reason[0], Field: field, Message: message}
	}
	// The rest come from gRPC itself, or from a proxy.
	switch {
	case c.isClosed.Load():
		return newError(codes.FailedPrecondition, "the client is closed")
	case ctx.Err() != nil:
		return newError(status.FromContextError(ctx.Err()).Code(), ctx.Err().Error())
	case code == codes.Unavailable || code == codes.Canceled:
		problem := fmt.Sprintf("no server answers at %s: %s%s", c.target.address, message, c.target.hint)
		return newError(codes.Unavailable, problem)
	case code == codes.Internal && strings.Contains(message, "error while marshaling"):
		return newError(codes.InvalidArgument, "the request has a bad value: "+message)
	case code == codes.ResourceExhausted && strings.Contains(message, "larger than max"):
		problem := "the request is past the server's max_message_bytes: " + message
		return &Error{Code: codes.InvalidArgument, Reason: "LIMIT_EXCEEDED", Message: problem}
	case code == codes.ResourceExhausted:
		problem := "the server's queue is full (max_waiting): " + message
		return &Error{Code: code, Reason: "OVERLOADED", Message: problem}
	}
	return newError(code, message)
}
