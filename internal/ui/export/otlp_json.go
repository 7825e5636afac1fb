package export

// The messages of OTLP, as its JSON encoding has them: ids are hexadecimal,
// enumerations are numbers, and 64-bit integers are strings.

type request struct {
	ResourceSpans []resourceSpans `json:"resourceSpans"`
}

type resourceSpans struct {
	Resource   resource      `json:"resource"`
	ScopeSpans [1]scopeSpans `json:"scopeSpans"`
}

type resource struct {
	Attributes attributes `json:"attributes"`
}

type scopeSpans struct {
	Scope scope  `json:"scope"`
	Spans []span `json:"spans"`
}

type scope struct {
	Name string `json:"name"`
}

type span struct {
	TraceID      string     `json:"traceId"`
	SpanID       string     `json:"spanId"`
	ParentSpanID string     `json:"parentSpanId,omitempty"`
	Name         string     `json:"name"`
	Kind         int        `json:"kind"`
	Start        uint64     `json:"startTimeUnixNano,string"`
	End          uint64     `json:"endTimeUnixNano,string"`
	Attributes   attributes `json:"attributes,omitempty"`
	Links        []link     `json:"links,omitempty"`
	DroppedLinks int        `json:"droppedLinksCount,omitempty"`
	Status       *status    `json:"status,omitempty"`
}

// The kinds of span.
const (
	kindInternal = 1
	kindProducer = 4
	kindConsumer = 5
)

type link struct {
	TraceID    string     `json:"traceId"`
	SpanID     string     `json:"spanId"`
	Attributes attributes `json:"attributes"`
}

type status struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

const statusError = 2

type attributes []attribute

type attribute struct {
	Key   string   `json:"key"`
	Value anyValue `json:"value"`
}

type anyValue struct {
	String string `json:"stringValue,omitempty"`
	Int    string `json:"intValue,omitempty"`
	Bool   bool   `json:"boolValue,omitempty"`
}
