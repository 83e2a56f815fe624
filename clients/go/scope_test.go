package memgrpc_test

import (
	"encoding/json"
	"math"
	"strings"
	"testing"
	"time"

	"memgrpc"
	pb "memgrpc/gen/memgrpc/v1"
)

var (
	day      = time.Date(2021, 3, 9, 0, 0, 0, 0, time.UTC)
	ferry    = memgrpc.Message{Role: "user", Content: "The ferry to Hydra leaves at 09:40."}
	question = memgrpc.Message{Role: "user", Content: "When is the ferry?"}
	oboe     = memgrpc.NewMemory{
		Content: "Plays the oboe 🎶", Bank: "arts", Category: "preference", Key: "instrument",
		Tags: []string{"music"}, Importance: 9, Pinned: true, EventTime: day,
		Metadata:   map[string]any{"id": int64(math.MaxInt64), "years": 4},
		Provenance: memgrpc.Provenance{Source: "chat", Agent: "planner", Trust: memgrpc.TrustSystem},
	}
)

func TestAMemoryComesBackAsGoValues(t *testing.T) {
	_, ana := connect(t, memgrpc.Options{})
	first := must(ana.Remember(ctx, oboe))
	m := must(ana.Get(ctx, first.ID))
	equal(t, memgrpc.NewMemory{
		Content: m.Content, Bank: m.Bank, Category: m.Category, Key: m.Key, Tags: m.Tags,
		Importance: m.Importance, Pinned: m.Pinned, EventTime: m.EventTime, ExpireTime: m.ExpireTime,
		Metadata: oboe.Metadata, Provenance: m.Provenance,
	}, oboe)
	equal(t, string(m.Metadata), `{"id":9223372036854775807,"years":4}`)
	second := must(ana.Remember(ctx, memgrpc.NewMemory{Content: "Plays the flute", Key: oboe.Key}))
	equal(t, []any{second.ID, second.Version, second.Outcome}, []any{m.ID, 2, pb.WriteOutcome_WRITE_OUTCOME_SUPERSEDED})
	equal(t, ana.Forget(ctx, m.ID), nil)
	equal(t, failed(t, errorOf(ana.Get(ctx, m.ID)), memgrpc.ErrNotFound).Field, "memory_id")
}

func TestASearchGoesByMeaningAndHeedsItsFilters(t *testing.T) {
	client, ana := connect(t, memgrpc.Options{})
	must(ana.Remember(ctx, oboe))
	must(ana.Remember(ctx, note))
	hits := func(query memgrpc.Query) []memgrpc.Hit {
		query.Text = "woodwind music"
		return must(ana.Search(ctx, query)).Hits
	}
	both := hits(memgrpc.Query{})
	equal(t, both[0].Content == oboe.Content && both[0].Score > both[1].Score, true)
	narrow := []memgrpc.Query{{Limit: 1}, {MinSimilarity: both[0].Similarity - 0.001}}
	for _, filter := range []memgrpc.Filter{
		{Tags: oboe.Tags}, {AnyTags: []string{"music", "food"}}, {Until: day.Add(time.Hour)},
		{Banks: []string{"arts"}}, {Categories: []string{"preference"}}, {Keys: []string{oboe.Key}},
		{Pinned: &oboe.Pinned}, {MinImportance: 8}, {MinTrust: memgrpc.TrustVerified},
		{Sources: []string{"chat"}}, {Agents: []string{"planner"}},
		{Where: []memgrpc.Condition{{Key: "years", Value: 4}, {Key: "id", Operator: "exists", Value: true}}},
		{Where: []memgrpc.Condition{{Key: "years", Operator: "in", Value: []int{4, 5}}}},
		{Where: []memgrpc.Condition{{Key: "years", Operator: "gte", Value: 4}, {Key: "years", Operator: "lt", Value: 5}}},
	} {
		narrow = append(narrow, memgrpc.Query{Filter: filter})
	}
	for _, query := range narrow {
		if found := hits(query); len(found) != 1 || found[0].Content != oboe.Content {
			t.Errorf("%+v found %d", query, len(found))
		}
	}
	equal(t, must(all(ana.Memories(ctx, memgrpc.Filter{Since: day.Add(time.Hour)})))[0].Content, note.Content)
	team := client.Scope(memgrpc.ScopeID{UserID: "team", ModelID: "go"})
	must(team.Remember(ctx, note))
	equal(t, len(hits(memgrpc.Query{FurtherScopes: []memgrpc.Scope{team}})), 3)
	equal(t, len(must(ana.Search(ctx, memgrpc.Query{Text: "zither", Mode: memgrpc.Keyword})).Hits), 0)
}

func TestBadInputIsRefusedByNameAndStoresNothing(t *testing.T) {
	_, ana := connect(t, memgrpc.Options{})
	tool := memgrpc.Message{Raw: json.RawMessage(`{"role": "tool", "content": "x"}`)}
	over := memgrpc.Filter{Where: []memgrpc.Condition{{Key: "n", Operator: "over"}}}
	for field, err := range map[string]error{
		"write.memory.importance":  errorOf(ana.Remember(ctx, memgrpc.NewMemory{Content: "x", Importance: 1<<32 + 5})),
		"":                         errorOf(ana.Remember(ctx, memgrpc.NewMemory{Content: "not UTF-8: \xff"})),
		"Metadata":                 errorOf(ana.Remember(ctx, memgrpc.NewMemory{Content: "x", Metadata: math.NaN()})),
		"Filter.Banks":             errorOf(all(ana.Memories(ctx, memgrpc.Filter{Banks: []string{}}))),
		"Filter.Where[0]":          errorOf(ana.Search(ctx, memgrpc.Query{Text: "x", Filter: over})),
		"messages[0].tool_call_id": errorOf(ana.Turn(ctx, turnOf("chat", tool))),
	} {
		equal(t, failed(t, err, memgrpc.ErrInvalidArgument).Field, field)
	}
	equal(t, len(must(all(ana.Memories(ctx, memgrpc.Filter{})))), 0)
}

func turnOf(conversationID string, messages ...memgrpc.Message) memgrpc.TurnRequest {
	return memgrpc.TurnRequest{ConversationID: conversationID, Messages: messages}
}

func decoded[T any](t *testing.T, text string) (value T) {
	equal(t, json.Unmarshal([]byte(text), &value), nil)
	return value
}

func TestATurnsPrompt(t *testing.T) {
	for name, tools := range map[string]string{
		"OpenAI": `{"role": "assistant", "content": null, "tool_calls":
			[{"id": "c", "type": "function", "function": {"name": "f", "arguments": "{}"}}]},
			{"role": "tool", "tool_call_id": "c", "content": "None today"}`,
		"Anthropic": `{"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": "f", "input": {}}]},
			{"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": "None today"}]}`,
	} {
		t.Run(name, func(t *testing.T) {
			_, ana := connect(t, memgrpc.Options{})
			must(ana.Remember(ctx, memgrpc.NewMemory{Content: "Answer in British English", Pinned: true}))
			must(ana.Turn(ctx, turnOf("monday", ferry)))
			chat := func(standing, recalled string) string {
				return `[{"role": "developer", "content": [{"type": "text", "text": "Be brief."}` + standing + `]},
					{"role": "user", "content": "Hello"}, {"role": "assistant", "content": ""},` + recalled + `
					{"role": "user", "content": "When is the ferry?"},` + tools + `]`
			}
			turn := must(ana.Turn(ctx, turnOf("friday", decoded[[]memgrpc.Message](t, chat("", ""))...)))
			equal(t, strings.Contains(turn.Standing, "British") && strings.Contains(turn.Recalled, "09:40"), true)
			written := func(value any) string { return string(must(json.Marshal(value))) }
			want := chat(
				`, {"type": "text", "text": `+written("\n\n"+turn.Standing)+`}`,
				`{"role": "user", "content": `+written(turn.Recalled)+`},`,
			)
			equal(t, decoded[any](t, written(turn.Messages(""))), decoded[any](t, want))
			equal(t, turn.Messages("Hi")[0], memgrpc.Message{Role: "system", Content: "Hi\n\n" + turn.Standing})
		})
	}
}

func TestATurnsOptions(t *testing.T) {
	var warning string
	_, ana := connect(t, memgrpc.Options{OnWarning: func(message string) { warning = message }})
	reply := decoded[memgrpc.Message](t, `{"type": "message", "model": "any", "role": "assistant", "content": "Soon"}`)
	reply.ID = "r1"
	request := turnOf("chat", question, reply)
	request.StoreOnly = true
	equal(t, len(must(ana.Turn(ctx, request)).Messages("Hi")), 0)
	equal(t, must(ana.Turn(ctx, turnOf("chat"))).Messages(""), []memgrpc.Message{question, {Role: "assistant", Content: "Soon"}})

	must(ana.Remember(ctx, memgrpc.NewMemory{Content: strings.Repeat("Always ask first. ", 30), Pinned: true}))
	turn := must(ana.Turn(ctx, memgrpc.TurnRequest{ConversationID: "chat", Regenerate: true, MaxTokens: 20}))
	equal(t, turn.ReplacedIDs, []string{"r1"})
	equal(t, strings.Contains(warning, "pinned"), true)
}
