package memgrpc

import (
	"context"
	"fmt"

	"google.golang.org/protobuf/proto"

	pb "memgrpc/gen/memgrpc/v1"
)

// TurnRequest is one turn of a chat. Only ConversationID is required.
type TurnRequest struct {
	ConversationID string
	// The new messages, the last few or the whole chat. The server stores those that are new.
	Messages []Message
	// The budget of Standing and Recalled together. Default 1,000.
	MaxTokens int
	// The budget of the window. Default 2,000.
	WindowTokens int
	// Recalled fills its budget with the best records, however weak they are.
	FillBudget bool
	// The messages do not feed the user's profile.
	SkipProfile bool
	// The messages are stored and nothing is searched, so the turn has no prompt.
	StoreOnly bool
	// The latest question is being answered again, so the replies to it are deleted.
	Regenerate bool
	// The messages are the chat from its start.
	FromStart bool
	// How to search. Its text defaults to the user's latest message.
	Query Query
	// What to search besides the scope, and which kinds of record.
	Workspaces    []string
	Collection    string
	Kinds         []pb.RecordKind
	LenientFilter bool
	// The same id within 24 hours stores nothing again. Default: a random one.
	RequestID string
}

// Turn has the parts of the next prompt.
type Turn struct {
	// The pinned memories and the profile. It is the same text until one of them changes.
	Standing string
	// What bears on the user's latest message, and is in neither Standing nor the window.
	Recalled string
	// The latest messages that fit, and those of the latest exchange that do not.
	Window, Overflow []Message
	// The messages that this turn stored, and the replies that it replaced.
	StoredIDs, ReplacedIDs []string
	// What was left out, and why.
	Warnings []string
	// Has these fields, and all the others.
	Proto *pb.TurnResponse

	instructions []Message
	hasPrompt    bool
}

// Turn stores a chat's new messages, and returns what the model should read next.
func (s Scope) Turn(ctx context.Context, turn TurnRequest) (Turn, error) {
	request, err := turn.proto(s)
	if err != nil {
		return Turn{}, err
	}
	reply, err := pb.NewTurnServiceClient(s.client).Turn(ctx, request)
	if err != nil {
		return Turn{}, err
	}
	s.client.warnIfKeywordOnly(reply.Info)
	if len(reply.OmittedPinnedIds) > 0 {
		s.client.warn("some pinned memories do not fit in a turn's MaxTokens")
	}
	return Turn{
		Standing:     reply.Standing,
		Recalled:     reply.Recalled,
		Window:       mapped(reply.Window, messageOf),
		Overflow:     mapped(reply.Overflow, messageOf),
		StoredIDs:    reply.StoredIds,
		ReplacedIDs:  reply.ReplacedIds,
		Warnings:     reply.Info.GetWarnings(),
		Proto:        reply,
		instructions: instructionsIn(turn.Messages),
		hasPrompt:    !turn.StoreOnly,
	}, nil
}

// Messages returns the messages of a chat completion, with what seldom changes first. An empty
// system text stands for the system or developer messages that the turn began with. A turn that was
// StoreOnly has no prompt, and returns nil.
func (t Turn) Messages(system string) []Message {
	if !t.hasPrompt {
		return nil
	}
	prompt := append([]Message(nil), t.instructions...)
	if system != "" || len(prompt) == 0 && t.Standing != "" {
		prompt = []Message{{Role: "system", Content: system}}
	}
	if last := len(prompt) - 1; t.Standing != "" {
		prompt[last] = prompt[last].withParagraph(t.Standing)
	}
	chat := append(append([]Message(nil), t.Overflow...), t.Window...)
	asked := 0
	for at, message := range chat {
		if message.isQuestion() {
			asked = at
		}
	}
	prompt = append(prompt, chat[:asked]...)
	if t.Recalled != "" {
		// It has the user's role, since stored text must not gain the authority of the system's.
		prompt = append(prompt, Message{Role: "user", Content: t.Recalled})
	}
	return append(prompt, chat[asked:]...)
}

func instructionsIn(messages []Message) (leading []Message) {
	for _, message := range messages {
		if role := message.chat().Role; role != "system" && role != "developer" {
			break
		}
		leading = append(leading, message)
	}
	return leading
}

func (t TurnRequest) proto(scope Scope) (*pb.TurnRequest, error) {
	query, err := t.Query.proto()
	if err != nil {
		return nil, err
	}
	writes := make([]*pb.MessageWrite, len(t.Messages))
	for at, message := range t.Messages {
		if writes[at], err = message.proto(fmt.Sprintf("Messages[%d]", at)); err != nil {
			return nil, err
		}
	}
	return &pb.TurnRequest{
		Scope:          scope.Proto(),
		ConversationId: t.ConversationID,
		Messages:       writes,
		RequestId:      t.RequestID,
		MaxTokens:      clamped(t.MaxTokens),
		WindowTokens:   clamped(t.WindowTokens),
		OnlyRelevant:   proto.Bool(!t.FillBudget),
		Query:          query,
		Kinds:          t.Kinds,
		Workspaces:     t.Workspaces,
		Collection:     t.Collection,
		LenientFilter:  t.LenientFilter,
		SkipProfile:    t.SkipProfile,
		StoreOnly:      t.StoreOnly,
		Regenerate:     t.Regenerate,
		FromStart:      t.FromStart,
	}, nil
}
