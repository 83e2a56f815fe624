package memgrpc

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
)

// Iterator gives the items of a list, and fetches its pages as they are needed. Use it as you
// would a bufio.Scanner: call Next and Value in a loop, and then check Err.
type Iterator[T any] struct {
	fetch   func(pageToken string) (items []T, nextToken string, err error)
	token   string
	isLast  bool
	waiting []T
	value   T
	err     error
}

// Next moves to the next item. It returns false at the end, or after an error.
func (it *Iterator[T]) Next() bool {
	for len(it.waiting) == 0 {
		if it.isLast || it.err != nil {
			return false
		}
		it.waiting, it.token, it.err = it.fetch(it.token)
		it.isLast = it.token == ""
	}
	it.value, it.waiting = it.waiting[0], it.waiting[1:]
	return true
}

// Value returns the item that Next moved to.
func (it *Iterator[T]) Value() T { return it.value }

// Err returns the error that ended the list early, if one did.
func (it *Iterator[T]) Err() error { return it.err }

// PageRequest is the request of any List method.
type PageRequest interface {
	proto.Message
	GetPageToken() string
}

// Paginate iterates over the items of a generated stub's List method:
//
//	calls := memgrpc.Paginate(ctx, stub.ListToolCalls, request, (*pb.ListToolCallsResponse).GetToolCalls)
func Paginate[Request PageRequest, Page interface{ GetNextPageToken() string }, T any](
	ctx context.Context,
	list func(context.Context, Request, ...grpc.CallOption) (Page, error),
	request Request,
	items func(Page) []T,
) *Iterator[T] {
	fetch := func(token string) ([]T, string, error) {
		page, err := list(ctx, withText(request, "page_token", token))
		if err != nil {
			return nil, "", err
		}
		return items(page), page.GetNextPageToken(), nil
	}
	return &Iterator[T]{fetch: fetch, token: request.GetPageToken()}
}
