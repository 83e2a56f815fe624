package memgrpc

import (
	"encoding/json"
	"strings"
	"time"

	pb "memgrpc/gen/memgrpc/v1"
)

// Message is one message of a chat. As JSON, it is the message that OpenAI or Anthropic write,
// without memgrpc's own fields. So encoding/json converts it to and from their SDKs' types.
type Message struct {
	Role string
	// Its text.
	Content string
	// All of a message that is more than a role and text, such as one with tool calls or pictures.
	// If it is set, it is what is sent, and Role and Content only describe it.
	Raw json.RawMessage

	// The rest are memgrpc's own, and optional. A turn's window leaves them out.
	ID, Speaker string
	EventTime   time.Time
	Metadata    any
	Provenance  Provenance
}

// MarshalJSON writes the message for a provider.
func (m Message) MarshalJSON() ([]byte, error) {
	if len(m.Raw) > 0 {
		return m.Raw, nil
	}
	return json.Marshal(struct {
		Role    string `json:"role"`
		Content string `json:"content"`
	}{m.Role, m.Content})
}

// UnmarshalJSON reads a provider's message, and keeps all of it.
func (m *Message) UnmarshalJSON(data []byte) error {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		return err
	}
	*m = Message{Role: textIn(fields["role"]), Content: textIn(fields["content"])}
	if textIn(fields["type"]) == "message" && fields["model"] != nil {
		// Anthropic's whole reply also has its id, model and usage, which it does not take back.
		fields = map[string]json.RawMessage{"role": fields["role"], "content": fields["content"]}
		data, _ = json.Marshal(fields)
	}
	if len(fields) != 2 || m.Role == "" || m.Content == "" {
		m.Raw = append(m.Raw, data...)
	}
	return nil
}

// textIn returns "" for any other JSON than a string.
func textIn(value json.RawMessage) (text string) {
	_ = json.Unmarshal(value, &text)
	return text
}

// chat is what is read of a provider's message. The server has checked its form.
type chat struct {
	Role    string
	Content json.RawMessage
}

func (m Message) chat() (read chat) {
	if len(m.Raw) == 0 {
		return chat{Role: m.Role}
	}
	_ = json.Unmarshal(m.Raw, &read)
	return read
}

// isQuestion is false for the results of tools, which Anthropic sends in the user's name.
func (m Message) isQuestion() bool {
	read := m.chat()
	var parts []struct{ Type string }
	_ = json.Unmarshal(read.Content, &parts) // text has no parts
	for _, part := range parts {
		if part.Type == "tool_result" {
			return false
		}
	}
	return read.Role == "user"
}

// withParagraph returns the message with more text at its end.
func (m Message) withParagraph(text string) Message {
	if m.Content != "" {
		m.Content += "\n\n"
	}
	m.Content += text
	var fields map[string]any
	if json.Unmarshal(m.Raw, &fields) != nil {
		return m
	}
	if parts, isList := fields["content"].([]any); isList {
		fields["content"] = append(parts, map[string]string{"type": "text", "text": "\n\n" + text})
	} else {
		fields["content"] = textIn(m.chat().Content) + "\n\n" + text
	}
	m.Raw, _ = json.Marshal(fields)
	return m
}

func (m Message) proto(field string) (*pb.MessageWrite, error) {
	metadata, err := metadataJSON(field+".Metadata", m.Metadata)
	message := &pb.Message{
		Id:           m.ID,
		Speaker:      m.Speaker,
		EventTime:    timestamp(m.EventTime),
		MetadataJson: metadata,
		Provenance:   m.Provenance.proto(),
	}
	// The server takes blank text, as a model may reply, only in a provider's form.
	if len(m.Raw) == 0 && strings.TrimSpace(m.Content) != "" {
		message.Role, message.Content = m.Role, m.Content
	} else {
		written, _ := m.MarshalJSON()
		message.ChatJson = string(written)
	}
	return &pb.MessageWrite{Message: message}, err
}

func messageOf(m *pb.Message) Message {
	message := Message{Role: m.Role, Content: m.Content, Raw: rawJSON(m.ChatJson)}
	message.Role = message.chat().Role // the stored role of Anthropic's results is "tool"
	return message
}
