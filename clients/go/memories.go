package memgrpc

import (
	"context"
	"encoding/json"
	"time"

	pb "memgrpc/gen/memgrpc/v1"
)

// NewMemory is a memory to store. Only Content is required.
type NewMemory struct {
	Content        string
	ID             string
	Bank, Category string
	Tags           []string
	// Anything that encoding/json writes as an object.
	Metadata any
	// From 1 to 10. Default 5.
	Importance int
	Provenance Provenance
	// Names a fact that can change. A write under a key in use adds a version to that memory.
	Key string
	// Pinned puts it in every prompt. A new version of a pinned memory is pinned unless Unpin is set.
	Pinned, Unpin bool
	// The messages that it was learned from.
	SourceIDs []string
	// When it happened (by default now), when to forget it, and when it is due as a reminder.
	EventTime, ExpireTime, DueTime time.Time
	// It is current only between these.
	StartTime, EndTime time.Time
	// Stored in place of the content's embedding.
	Vector []float32
	// The id of a memory that this one replaces.
	Supersedes string
	// Store nothing if a memory has exactly this content, and return that one.
	SkipDuplicate bool
	// Fail rather than replace a memory with more trust.
	ProtectTrusted bool
	// The same id within 24 hours gives the first reply again. Default: a random one.
	RequestID string
}

// Memory is one version of something remembered. A time that is not set is zero.
type Memory struct {
	ID, Content, Bank, Category, Key  string
	Tags                              []string
	Metadata                          json.RawMessage
	Importance                        int
	Provenance                        Provenance
	Pinned                            bool
	EventTime, CreateTime, UpdateTime time.Time
	ExpireTime, DueTime               time.Time
	Version                           int
	Etag                              string
	// Has these fields, and all the others.
	Proto *pb.Memory
}

// Remembered is what Remember stored.
type Remembered struct {
	Memory
	// Whether it is a new memory, a version of another or a duplicate.
	Outcome pb.WriteOutcome
}

// Hit is a memory that a search found.
type Hit struct {
	Memory
	// What the hits are ordered by. It is comparable within one search only.
	Score float64
	// The cosine with the query, or zero if either has no vector.
	Similarity float64
	// A short extract, with matching words between ** marks.
	Snippet string
	// Has these scores, and all the others.
	Match *pb.Match
}

// Found is the result of a search.
type Found struct {
	// Best first.
	Hits []Hit
	// Anything that makes the answer less than was asked for, as sentences.
	Warnings []string
}

// Remember stores a memory. It is on disk, and found by searches, once this returns.
func (s Scope) Remember(ctx context.Context, memory NewMemory) (Remembered, error) {
	write, err := memory.proto()
	if err != nil {
		return Remembered{}, err
	}
	request := &pb.CreateMemoryRequest{Scope: s.Proto(), Write: write, RequestId: memory.RequestID}
	reply, err := s.stub().CreateMemory(ctx, request)
	return Remembered{memoryOf(reply.GetResult().GetMemory()), reply.GetResult().GetOutcome()}, err
}

// Get returns the current version of a memory, or ErrNotFound.
func (s Scope) Get(ctx context.Context, id string) (Memory, error) {
	reply, err := s.stub().GetMemory(ctx, &pb.GetMemoryRequest{Scope: s.Proto(), MemoryId: id})
	return memoryOf(reply.GetMemory()), err
}

// Forget deletes a memory with all its versions, or returns ErrNotFound.
func (s Scope) Forget(ctx context.Context, id string) error {
	_, err := s.stub().DeleteMemory(ctx, &pb.DeleteMemoryRequest{Scope: s.Proto(), MemoryId: id})
	return err
}

// Search finds the memories that best match a query.
func (s Scope) Search(ctx context.Context, query Query) (Found, error) {
	asked, err := query.proto()
	if err != nil {
		return Found{}, err
	}
	reply, err := s.stub().SearchMemories(ctx, &pb.SearchMemoriesRequest{Scope: s.Proto(), Query: asked})
	if err != nil {
		return Found{}, err
	}
	s.client.warnIfKeywordOnly(reply.Info)
	return Found{mapped(reply.Hits, hitOf), reply.Info.GetWarnings()}, nil
}

// Memories iterates over the memories that pass a filter, newest first.
func (s Scope) Memories(ctx context.Context, filter Filter) *Iterator[Memory] {
	wanted, err := filter.proto()
	if err != nil {
		return &Iterator[Memory]{err: err}
	}
	request := &pb.ListMemoriesRequest{Scope: s.Proto(), Filter: wanted, PageSize: 500}
	return Paginate(ctx, s.stub().ListMemories, request, func(page *pb.ListMemoriesResponse) []Memory {
		return mapped(page.Memories, memoryOf)
	})
}

func (s Scope) stub() pb.MemoryServiceClient {
	return pb.NewMemoryServiceClient(s.client)
}

func (m NewMemory) proto() (*pb.MemoryWrite, error) {
	metadata, err := metadataJSON("Metadata", m.Metadata)
	memory := &pb.Memory{
		Id:           m.ID,
		Content:      m.Content,
		Bank:         m.Bank,
		Category:     m.Category,
		Tags:         m.Tags,
		MetadataJson: metadata,
		Provenance:   m.Provenance.proto(),
		Key:          m.Key,
		Pinned:       m.Pinned,
		SourceIds:    m.SourceIDs,
		EventTime:    timestamp(m.EventTime),
		ExpireTime:   timestamp(m.ExpireTime),
		DueTime:      timestamp(m.DueTime),
		StartTime:    timestamp(m.StartTime),
		EndTime:      timestamp(m.EndTime),
	}
	if importance := clamped(m.Importance); importance != 0 {
		memory.Importance = &importance
	}
	return &pb.MemoryWrite{
		Memory:         memory,
		Vector:         m.Vector,
		Supersedes:     m.Supersedes,
		SkipDuplicate:  m.SkipDuplicate,
		ProtectTrusted: m.ProtectTrusted,
		Unpin:          m.Unpin,
	}, err
}

func memoryOf(m *pb.Memory) Memory {
	if m == nil {
		return Memory{}
	}
	return Memory{
		ID:         m.Id,
		Content:    m.Content,
		Bank:       m.Bank,
		Category:   m.Category,
		Key:        m.Key,
		Tags:       m.Tags,
		Metadata:   rawJSON(m.MetadataJson),
		Importance: int(m.GetImportance()),
		Provenance: provenanceOf(m.Provenance),
		Pinned:     m.Pinned,
		EventTime:  timeOf(m.EventTime),
		CreateTime: timeOf(m.CreateTime),
		UpdateTime: timeOf(m.UpdateTime),
		ExpireTime: timeOf(m.ExpireTime),
		DueTime:    timeOf(m.DueTime),
		Version:    int(m.Version),
		Etag:       m.Etag,
		Proto:      m,
	}
}

func hitOf(hit *pb.MemoryHit) Hit {
	match := hit.Match
	return Hit{memoryOf(hit.Memory), match.GetScore(), match.GetSimilarity(), match.GetSnippet(), match}
}
