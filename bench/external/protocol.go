package external

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/agentsmith/agentsmith/provider"
)

const (
	// modelName is what the job's model is called in the sandbox. Any other name leads to it too.
	modelName = "metered"
	// maxRequestImages bounds the pictures that the host decodes for one request.
	maxRequestImages = 100
)

// A protocol is an API in which an agent may ask.
type protocol interface {
	read(body []byte) (request, error)
	write(request, provider.Reply) response
	fail(status int, message string) response
	// overflow says that a request is too long, in the words that agents look for.
	overflow() response
}

// A request is one that an agent has made.
type request struct {
	provider.Request
	model  string // to be repeated in the response, and no more
	stream bool
	images int
}

// A response is sent whole even if it is a stream, since a provider may begin a reply again.
type response struct {
	status      int
	contentType string
	body        []byte
}

type object = map[string]any

func jsonResponse(status int, v object) response {
	body, _ := json.Marshal(v) // the arguments of calls are valid JSON, and the rest is plain
	return response{status, "application/json", body}
}

// A stream is the body of server-sent events.
type stream []byte

func (s *stream) add(name string, data object) {
	if name != "" {
		*s = fmt.Appendf(*s, "event: %s\n", name)
	}
	*s = fmt.Appendf(*s, "data: %s\n\n", jsonResponse(0, data).body)
}

func (s stream) response() response { return response{http.StatusOK, "text/event-stream", s} }

// parts is the content of a message, which may also be written as one text.
type parts[T any] []T

func (p *parts[T]) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = fmt.Appendf(nil, `[{"type":"text","text":%s}]`, data)
	}
	return json.Unmarshal(data, (*[]T)(p))
}

// decode reads a request's body into v.
func decode(body []byte, v any) error {
	err := json.Unmarshal(body, v)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("the request has a JSON %s where none belongs, at %q", wrong.Value, wrong.Field)
	}
	return err
}

var errImageURL = errors.New("an image must be given as base64 data, since the host fetches nothing for an agent")

// addImage adds an image in base64 to a message of r.
func (r *request) addImage(m *provider.Message, encoded string) error {
	r.images++
	if r.images > maxRequestImages {
		return fmt.Errorf("the request has more than %d images", maxRequestImages)
	}
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return fmt.Errorf("image: %w", err)
	}
	image, err := provider.NewImage("", data)
	m.Images = append(m.Images, image)
	return err
}

func addText(m *provider.Message, text string) {
	if m.Text != "" && text != "" {
		m.Text += "\n"
	}
	m.Text += text
}

// checked returns r, unless no provider could take it.
func (r request) checked() (request, error) {
	if len(r.Messages) == 0 {
		return r, errors.New("the request has no messages")
	}
	for _, tool := range r.Tools {
		if tool.Name == "" {
			return r, errors.New("a tool has no name")
		}
	}
	return r, nil
}
