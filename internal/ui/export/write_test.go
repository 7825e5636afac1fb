package export

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"io"
	"regexp"
	"testing"

	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
)

// unpacked returns an export together with whatever it holds in base64, compressed or not.
func unpacked(export []byte) []byte {
	all := bytes.Clone(export)
	for _, text := range regexp.MustCompile(`[A-Za-z0-9+/]{8,}=*`).FindAll(export, -1) {
		data, _ := base64.StdEncoding.DecodeString(string(text))
		if reader, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
			data, _ = io.ReadAll(reader)
		}
		all = append(all, data...)
	}
	return all
}

func TestNoExportHoldsWhatARunKeepsForReplays(t *testing.T) {
	const secret = "SECRET"
	p := historytest.Start(t, t.TempDir(), "app", "seed="+secret)
	worker := p.Main.At(p.Site(1, "work", "go work()")).Go()
	p.Main.Note(trace.Record{Kind: trace.Stored, Payload: []byte(secret)})
	p.Main.Note(trace.Record{Kind: trace.Exchange, Payload: append(wire.AppendBytes(nil, []byte(secret)), secret...)})
	p.Main.Hand(p.Main.Make(0), worker)
	for _, format := range Formats {
		for _, values := range []bool{false, true} {
			run := historytest.Open(t, p.Path)
			file := run.Processes[0].Trace
			file.Facts = []trace.Fact{{Key: trace.VariableFact + secret, Value: "=" + secret}, {Key: trace.UnclosedFact, Value: secret}}
			request := Request{Format: format, Graph: Events, Values: values}
			export := unpacked(written(t, func(w io.Writer) error { return request.Write(w, run) }))
			if bytes.Contains(export, []byte(secret)) || len(file.Variables()) > 0 || file.Header.Seed != "" {
				t.Errorf("%s, with values %t, can have the secret", format, values)
			}
			if format == "html" && !bytes.Contains(export, []byte(`"live":true`)) {
				t.Errorf("with values %t, the page does not know that its commands need --live", values)
			}
		}
	}
}
