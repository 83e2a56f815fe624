package memgrpc

// Go's values as protobuf's, and back.

import (
	"encoding/json"
	"math"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "memgrpc/gen/memgrpc/v1"
)

// Trust is how far a record can be believed. A record that is given none has TrustUser.
type Trust = pb.TrustLevel

// From least to most.
const (
	TrustUntrusted = pb.TrustLevel_TRUST_LEVEL_UNTRUSTED
	TrustUser      = pb.TrustLevel_TRUST_LEVEL_USER
	TrustVerified  = pb.TrustLevel_TRUST_LEVEL_VERIFIED
	TrustSystem    = pb.TrustLevel_TRUST_LEVEL_SYSTEM
)

// Provenance is where a record came from.
type Provenance struct {
	Source, Agent string
	Trust         Trust
}

func (p Provenance) proto() *pb.Provenance {
	if p == (Provenance{}) {
		return nil
	}
	return &pb.Provenance{Source: p.Source, Agent: p.Agent, Trust: p.Trust}
}

func provenanceOf(p *pb.Provenance) Provenance {
	return Provenance{p.GetSource(), p.GetAgent(), p.GetTrust()}
}

func timestamp(t time.Time) *timestamppb.Timestamp {
	if t.IsZero() {
		return nil
	}
	return timestamppb.New(t)
}

func timeOf(t *timestamppb.Timestamp) time.Time {
	if t == nil {
		return time.Time{}
	}
	return t.AsTime()
}

// clamped keeps a number out of range, where a conversion could wrap it into range.
func clamped(number int) int32 {
	return int32(math.Max(math.MinInt32, math.Min(math.MaxInt32, float64(number))))
}

func toJSON(field string, value any) (string, error) {
	written, err := json.Marshal(value)
	if err != nil {
		return "", invalid(field, "cannot be written as JSON: %v", err)
	}
	return string(written), nil
}

// metadataJSON takes a nil map or pointer as no metadata.
func metadataJSON(field string, value any) (string, error) {
	written, err := toJSON(field, value)
	if written == "null" {
		written = ""
	}
	return written, err
}

func rawJSON(text string) json.RawMessage {
	if text == "" {
		return nil
	}
	return json.RawMessage(text)
}

func firstSet[T comparable](values ...T) (zero T) {
	for _, value := range values {
		if value != zero {
			return value
		}
	}
	return zero
}

func mapped[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for at, item := range items {
		converted[at] = convert(item)
	}
	return converted
}
