package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/ui/export"
	"github.com/ddgen/ddgen/internal/ui/export/collector"
)

// An exportQuery is one use of the export command.
type exportQuery struct {
	export.Request
	send      bool
	collector collector.Settings
	command   *cobra.Command
}

func newExportCommand() *cobra.Command {
	q := new(exportQuery)
	q.command = &cobra.Command{
		Use:   "export --format FORMAT [flags] [RUN]",
		Short: "Write a run for Perfetto, ShiViz, OpenTelemetry, Mermaid or Graphviz, or as a picture",
		Long: `Export writes a run to standard output in another tool's format.

  perfetto   a timeline with an arrow for each message, for ui.perfetto.dev
  shiviz     a log with vector clocks, for ShiViz
  otlp       OpenTelemetry spans with links; --send sends them to a collector
  mermaid    a sequence diagram, or with --graph a flowchart, for Markdown
  dot        a graph for Graphviz; --graph says which
  svg        a space-time diagram
  html       the viewer with the run in it, as one file

The filters of 'ddgen events' choose the events. An export holds source lines, names and times.
It holds none of the program's data unless you give --values, and never the files and
environment variables that a run keeps for replays. Only --model may need a replay.

Spans are sent only with --send or --endpoint. Both read the standard OTEL_EXPORTER_OTLP_* variables.

` + runHelp,
		Example: `  ddgen export --format perfetto > run.json
  ddgen export --format html > bug.html
  ddgen export --format dot --graph flow | dot -Tsvg > flow.svg
  ddgen export --format mermaid --kind send,recv --limit 40
  ddgen export --format otlp --endpoint http://localhost:4318
  OTEL_EXPORTER_OTLP_ENDPOINT=http://localhost:4318 ddgen export --format otlp --send`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return cleanError(q.answer(args)) },
	}
	flags := q.command.Flags()
	flags.StringVar(&q.Format, "format", "", "the `FORMAT` to write")
	flags.StringVar((*string)(&q.Graph), "graph", string(export.Events), "the `GRAPH` for dot and mermaid: "+strings.Join(graphNames(), ", "))
	flags.BoolVar(&q.Values, "values", false, "include the program's data: messages, variables, bytes and arguments")
	flags.BoolVar(&q.send, "send", false, "send the otlp spans to the collector that $OTEL_EXPORTER_OTLP_ENDPOINT names, and write nothing")
	flags.StringVar(&q.collector.Endpoint, "endpoint", "", "send the otlp spans to the collector at this `URL`, and write nothing")
	flags.StringArrayVar(&q.collector.Headers, "header", nil, "add `NAME=VALUE` to each request to the collector")
	flags.StringVar(&q.At, "at", "", "have the html page open at this `EVENT`")
	flags.String("model", "", "put into the html page how the run matches the model in this `FILE`")
	addFilterFlags(q.command, &q.Filter)
	addConsentFlags(q.command, &q.Consent)
	return q.command
}

func graphNames() (names []string) {
	for _, graph := range export.Graphs {
		names = append(names, string(graph))
	}
	return names
}

func (q *exportQuery) check() error {
	formats := strings.Join(export.Formats, ", ")
	switch given := q.command.Flags().Changed; {
	case !given("format"):
		return fmt.Errorf("export needs --format, one of %s", formats)
	case !slices.Contains(export.Formats, q.Format):
		return fmt.Errorf("--format: %q is not one of %s", q.Format, formats)
	case !slices.Contains(export.Graphs, q.Graph):
		return fmt.Errorf("--graph: %q is not one of %s", q.Graph, strings.Join(graphNames(), ", "))
	case given("graph") && q.Format != "dot" && q.Format != "mermaid":
		return errors.New("--graph goes only with --format dot or mermaid")
	case q.sends() && q.Format != "otlp":
		return errors.New("--endpoint and --send go only with --format otlp")
	case given("endpoint") && q.collector.Endpoint == "":
		return errors.New("--endpoint must be an http:// or https:// URL of a collector, and is empty")
	case (given("at") || given("model")) && q.Format != "html":
		return errors.New("--at and --model go only with --format html")
	case given("header") && !q.sends():
		return errors.New("--header goes only with --endpoint or --send")
	}
	return nil
}

// sends reports whether the user has asked for that. A variable that happens to be set does not.
func (q *exportQuery) sends() bool { return q.send || q.command.Flags().Changed("endpoint") }

func (q *exportQuery) answer(args []string) (err error) {
	if err := q.check(); err != nil {
		return err
	}
	q.Model, err = readModelFlag(q.command)
	if err != nil {
		return err
	}
	note := noteTo(q.command)
	q.Warn = func(text string) { note("warning: %s", text) }
	q.collector.Getenv, q.collector.Warn = os.Getenv, q.Warn
	q.collector.UserAgent = "ddgen/" + strings.Trim(ddgenVersion(), "()")
	if !q.sends() {
		if variable := q.collector.EndpointVariable(); variable != "" && q.Format == "otlp" {
			note("writing the spans to stdout; --send sends them to the collector that %s names", variable)
		}
		return withRun(q.command, args, func(run *history.Run, name string) error {
			q.Name = name
			return q.Write(q.command.OutOrStdout(), run)
		})
	}
	to, err := collector.New(q.collector)
	if err != nil {
		return err
	}
	defer to.Close()
	return withRun(q.command, args, func(run *history.Run, _ string) error {
		sent, err := q.Send(q.command.Context(), to, run)
		if err == nil {
			note("%s", sent)
		}
		return err
	})
}
