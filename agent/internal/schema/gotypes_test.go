package schema

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"math/big"
	"net"
	"net/netip"
	"net/url"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// A color can be read from text, but is written as its number.
type color int

func (c *color) UnmarshalText(text []byte) error {
	*c = color(len(text))
	return nil
}

type event struct {
	At     time.Time       `json:"at,omitzero"`
	Every  time.Duration   `json:"every,omitzero" jsonschema_description:"The pause"`
	Data   []byte          `json:"data,omitzero"`
	Link   *url.URL        `json:"link,omitzero"`
	IP     net.IP          `json:"ip,omitzero"`
	Net    netip.Prefix    `json:"net,omitzero"`
	Raw    json.RawMessage `json:"raw,omitzero"`
	Number json.Number     `json:"number,omitzero"`
	Big    *big.Int        `json:"big,omitzero"`
	Level  slog.Level      `json:"level,omitzero"`
	Color  color           `json:"color,omitzero"`
	Next   map[int]*event  `json:"next,omitzero"`
}

func TestGoTypesAreShownAsTheyAreWritten(t *testing.T) {
	result, err := For(reflect.TypeFor[event]())
	if err != nil {
		t.Fatal(err)
	}
	want := `f() -> Event
Event = {
  "at": NotRequired[str (date-time like "2025-01-31T09:30:00Z")]
  "every": NotRequired[int]  # The pause (in nanoseconds)
  "data": NotRequired[str (base64)]
  "link": NotRequired[dict]  # a URL in parts: Scheme, Host, Path, RawQuery, Fragment
  "ip": NotRequired[str]  # an IP address
  "net": NotRequired[str]  # a netip.Prefix as text
  "raw": NotRequired[Any]
  "number": NotRequired[float]
  "big": NotRequired[int]
  "level": NotRequired[str]  # text like "INFO"
  "color": NotRequired[Any]
  "next": NotRequired[dict[str (pattern "^[0-9]+$"), Event]]
}`
	if diff := cmp.Diff(want, spelled(new(Manual), "", string(result))); diff != "" {
		t.Error(diff)
	}
	for kind, want := range map[reflect.Type]string{
		reflect.TypeFor[*time.Duration](): "f() -> int\nReturns: in nanoseconds", reflect.TypeFor[byte](): "f() -> int", reflect.TypeFor[any](): "f()",
	} {
		result, err := For(kind)
		if got := spelled(new(Manual), "", string(result)); got != want || err != nil {
			t.Errorf("%v: %s, %v", kind, got, err)
		}
	}
}

func TestGoTypesAreReadOrExplained(t *testing.T) {
	params, err := ForParams(reflect.TypeFor[event]())
	if err != nil {
		t.Fatal(err)
	}
	var got event
	err = params.Decode([]byte(`{"next": {"1": {"at": "2025-01-31T10:30:00.000001+01:00", "every": 5000000000, "data": "aGk=",
		"link": "https://example.com/a%2Fb?c=d#e", "ip": "::1", "net": "10.0.0.0/8", "raw": [1.0], "number": 1.5, "big": 2.0,
		"level": "WARN", "color": "red"}}}`), &got)
	if err != nil {
		t.Fatal(err)
	}
	e := got.Next[1]
	const want = "2025-01-31 09:30:00.000001 +0000 UTC 5s hi https://example.com/a%2Fb?c=d#e ::1 10.0.0.0/8 [1.0] 1.5 2 WARN 3\n"
	if text := fmt.Sprintln(e.At.UTC(), e.Every, string(e.Data), e.Link, e.IP, e.Net, string(e.Raw), e.Number, e.Big, e.Level, e.Color); text != want {
		t.Error(text)
	}
	for args, want := range map[string]string{
		`{"at": "2025-01-31"}`:                           "tzinfo",
		`{"next": {"1": {"at": "2025-01-31T09:30:00"}}}`: `next.1.at: "2025-01-31T09:30:00" is not a date with a time and a zone`,
		`{"every": 5.0}`:                                 "nanoseconds",
		`{"every": "5s"}`:                                "nanoseconds",
		`{"data": "hello"}`:                              "pass bytes",
		`{"link": "https://me@example.com"}`:             "without a user name",
		`{"ip": "localhost"}`:                            "IP address",
	} {
		if err := params.Decode([]byte(args), new(event)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", args, err, want)
		}
	}
}

func TestADurationThatIsWrittenAsAString(t *testing.T) {
	var got struct {
		Wait time.Duration `json:"wait,string"`
	}
	params, err := ForParams(reflect.TypeOf(got))
	if err != nil {
		t.Fatal(err)
	}
	if err := params.Decode([]byte(`{"wait": "5000000000"}`), &got); err != nil || got.Wait != 5*time.Second {
		t.Errorf("got %v, %v", got.Wait, err)
	}
}
