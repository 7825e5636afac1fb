package browsertest

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// Open loads a page afresh, even if the address differs from the present one only in its fragment.
func (b *Browser) Open(address string) {
	b.t.Helper()
	for _, address := range []string{"about:blank", address} {
		var outcome struct{ ErrorText string }
		b.loaded, b.Requests = false, nil
		b.call("Page.navigate", fields{"url": address}, &outcome)
		if outcome.ErrorText != "" {
			b.t.Fatalf("%s: %s", address, outcome.ErrorText)
		}
		for !b.loaded {
			b.receive()
		}
	}
}

// Eval returns the value of a JavaScript expression, which it awaits. Each verb in it is filled with an argument as JSON.
func Eval[Result any](b *Browser, expression string, args ...any) (result Result) {
	b.t.Helper()
	if len(args) > 0 {
		encoded := make([]any, len(args))
		for i, arg := range args {
			text, err := json.Marshal(arg)
			b.check(err)
			encoded[i] = text
		}
		expression = fmt.Sprintf(expression, encoded...)
	}
	var outcome struct {
		Result           struct{ Value json.RawMessage }
		ExceptionDetails json.RawMessage
	}
	b.call("Runtime.evaluate", fields{"expression": expression, "awaitPromise": true, "returnByValue": true}, &outcome)
	if outcome.ExceptionDetails != nil {
		b.t.Fatalf("%.300s threw %.2000s", expression, outcome.ExceptionDetails)
	} else if outcome.Result.Value != nil {
		b.check(json.Unmarshal(outcome.Result.Value, &result))
	}
	return result
}

// Press presses a key, by its name in a KeyboardEvent. "Shift+" may come before it.
func (b *Browser) Press(key string) {
	b.t.Helper()
	event := fields{"key": key}
	if plain, shifted := strings.CutPrefix(key, "Shift+"); shifted {
		event["key"], event["modifiers"] = plain, 8
	}
	for _, event["type"] = range []string{"keyDown", "keyUp"} {
		b.call("Input.dispatchKeyEvent", event, nil)
	}
}

// Type puts text where the focus is.
func (b *Browser) Type(text string) { b.call("Input.insertText", fields{"text": text}, nil) }

// A Point is a pixel of the window.
type Point struct{ X, Y float64 }

// Drag presses the mouse at the first point, moves it through the others, and lets go. With one point it is a click.
func (b *Browser) Drag(points ...Point) {
	b.t.Helper()
	mouse := func(what string, p Point) {
		b.call("Input.dispatchMouseEvent", fields{"type": what, "x": p.X, "y": p.Y, "button": "left", "clickCount": 1}, nil)
	}
	mouse("mousePressed", points[0])
	for _, p := range points[1:] {
		mouse("mouseMoved", p)
	}
	mouse("mouseReleased", points[len(points)-1])
}

// CPU returns the processor time that the browser's present processes have taken.
func (b *Browser) CPU() (total time.Duration) {
	var info struct{ ProcessInfo []struct{ CPUTime float64 } }
	b.call("SystemInfo.getProcessInfo", nil, &info)
	for _, process := range info.ProcessInfo {
		total += time.Duration(process.CPUTime * float64(time.Second))
	}
	return total
}
