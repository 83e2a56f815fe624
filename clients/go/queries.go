package memgrpc

import (
	"fmt"
	"time"

	pb "memgrpc/gen/memgrpc/v1"
)

// Mode is which rankers a search uses.
type Mode = pb.SearchMode

// Hybrid is the default.
const (
	Hybrid   = pb.SearchMode_SEARCH_MODE_HYBRID
	Keyword  = pb.SearchMode_SEARCH_MODE_KEYWORD
	Semantic = pb.SearchMode_SEARCH_MODE_SEMANTIC
)

// Query is what to look for, and how.
type Query struct {
	Text string
	// Default 10.
	Limit  int
	Filter Filter
	Mode   Mode
	// Leaves out records whose cosine with the query is lower. Zero sets no bound.
	MinSimilarity float64
	// What was said before the text, oldest first, so that a follow-up finds its subject.
	History []string
	// Used in place of the text's embedding.
	Vector []float32
	// More scopes to search, such as a team's.
	FurtherScopes []Scope
	Rerank        bool
	// What "yesterday" and the like count from. Default: now.
	ReferenceTime time.Time
	// Such as "Europe/Lisbon" or "+05:30". Default: the server's.
	TimeZone string
}

// Filter selects records. All that is set must hold. A list matches any of its values, but Tags
// needs them all. A nil list is not set, and an empty one, which nothing matches, is an error.
type Filter struct {
	Tags, AnyTags []string
	// Of the event time. Until itself is left out.
	Since, Until            time.Time
	Where                   []Condition
	Banks, Categories, Keys []string
	Pinned                  *bool
	MinImportance           int
	Sources, Agents         []string
	MinTrust                Trust
	// These apply to the messages that a turn recalls.
	ConversationIDs, Roles, Speakers []string
}

// Condition tests one value of a record's metadata.
type Condition struct {
	// A key, or a dotted path such as "trip.city".
	Key string
	// "eq" (the default), "in", "gt", "gte", "lt", "lte", or "exists" with a bool.
	Operator string
	Value    any
}

func (q Query) proto() (*pb.Query, error) {
	filter, err := q.Filter.proto()
	query := &pb.Query{
		Text:          q.Text,
		Limit:         clamped(q.Limit),
		Filter:        filter,
		Mode:          q.Mode,
		History:       q.History,
		Vector:        q.Vector,
		FurtherScopes: mapped(q.FurtherScopes, Scope.Proto),
		Rerank:        q.Rerank,
		ReferenceTime: timestamp(q.ReferenceTime),
		TimeZone:      q.TimeZone,
	}
	if q.MinSimilarity != 0 {
		query.MinSimilarity = &q.MinSimilarity
	}
	return query, err
}

func (f Filter) proto() (*pb.Filter, error) {
	var err error
	anyOf := func(field string, values []string) []string {
		if values != nil && len(values) == 0 { // on the wire, that would match everything
			err = invalid("Filter."+field, "is an empty list, which nothing matches; use nil for any")
		}
		return values
	}
	filter := &pb.Filter{
		Tags:            f.Tags,
		AnyTags:         anyOf("AnyTags", f.AnyTags),
		StartTime:       timestamp(f.Since),
		EndTime:         timestamp(f.Until),
		Banks:           anyOf("Banks", f.Banks),
		Categories:      anyOf("Categories", f.Categories),
		Keys:            anyOf("Keys", f.Keys),
		Pinned:          f.Pinned,
		MinImportance:   clamped(f.MinImportance),
		Sources:         anyOf("Sources", f.Sources),
		Agents:          anyOf("Agents", f.Agents),
		MinTrust:        f.MinTrust,
		ConversationIds: anyOf("ConversationIDs", f.ConversationIDs),
		Roles:           anyOf("Roles", f.Roles),
		Speakers:        anyOf("Speakers", f.Speakers),
	}
	for at, given := range f.Where {
		condition, err := given.proto(fmt.Sprintf("Filter.Where[%d]", at))
		if err != nil {
			return nil, err
		}
		filter.Metadata = append(filter.Metadata, condition)
	}
	return filter, err
}

func (c Condition) proto(field string) (*pb.MetadataCondition, error) {
	value, err := toJSON(field, c.Value)
	if err != nil {
		return nil, err
	}
	condition := &pb.MetadataCondition{Key: c.Key}
	ranges := map[string]*pb.Range{
		"gt": {GtJson: value}, "gte": {GteJson: value}, "lt": {LtJson: value}, "lte": {LteJson: value},
	}
	exists, isBool := c.Value.(bool)
	switch {
	case c.Operator == "" || c.Operator == "eq":
		condition.Test = &pb.MetadataCondition_EqualsJson{EqualsJson: value}
	case c.Operator == "in":
		condition.Test = &pb.MetadataCondition_InJson{InJson: value}
	case c.Operator == "exists" && isBool:
		condition.Test = &pb.MetadataCondition_Exists{Exists: exists}
	case ranges[c.Operator] != nil:
		condition.Test = &pb.MetadataCondition_Range{Range: ranges[c.Operator]}
	default:
		names := "eq, in, gt, gte, lt, lte and exists (with a bool)"
		return nil, invalid(field, "has the operator %q; there are %s", c.Operator, names)
	}
	return condition, nil
}
