package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/ui/export"
	"github.com/ddgen/ddgen/internal/ui/export/collector"
	"github.com/ddgen/ddgen/internal/ui/redact"
	"github.com/ddgen/ddgen/internal/ui/viewer"
)

// An exportQuery is one use of the export command.
type exportQuery struct {
	format, graph, modelPath string
	values, send             bool
	collector                collector.Settings
	options                  viewer.Options // every format uses its filter

	command *cobra.Command
	run     *history.Run
}

var exportFormats = map[string]func(*exportQuery, io.Writer) error{
	"perfetto": exportScene((*export.Scene).Perfetto),
	"shiviz":   exportScene((*export.Scene).ShiViz),
	"otlp":     exportScene((*export.Scene).OTLP),
	"mermaid":  exportGraph((*export.Scene).Mermaid),
	"dot":      exportGraph((*export.Scene).DOT),
	"svg":      func(q *exportQuery, w io.Writer) error { return viewer.WriteSVG(w, q.run, q.options) },
	"html":     func(q *exportQuery, w io.Writer) error { return viewer.WriteHTML(w, q.run, q.options) },
}

func exportScene(write func(*export.Scene, io.Writer) error) func(*exportQuery, io.Writer) error {
	return func(q *exportQuery, w io.Writer) error {
		scene, err := export.NewScene(q.run, q.options.Filter, q.warn)
		if err != nil {
			return err
		}
		return write(scene, w)
	}
}

func exportGraph(write func(*export.Scene, io.Writer, export.Graph) error) func(*exportQuery, io.Writer) error {
	return func(q *exportQuery, w io.Writer) error {
		return exportScene(func(s *export.Scene, w io.Writer) error { return write(s, w, export.Graph(q.graph)) })(q, w)
	}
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
It holds none of the program's data unless you give --values.

Spans are sent only with --send or --endpoint. Both read the standard OTEL_EXPORTER_OTLP_* variables.

RUN is a run's folder, one trace, or the name of a stored run. It defaults to the latest.`,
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
	flags.StringVar(&q.format, "format", "", "the `FORMAT` to write")
	flags.StringVar(&q.graph, "graph", string(export.Events), "the `GRAPH` for dot and mermaid: "+strings.Join(graphNames(), ", "))
	flags.BoolVar(&q.values, "values", false, "include the program's data: messages, variables, bytes and arguments")
	flags.BoolVar(&q.send, "send", false, "send the otlp spans to the collector that $OTEL_EXPORTER_OTLP_ENDPOINT names, and write nothing")
	flags.StringVar(&q.collector.Endpoint, "endpoint", "", "send the otlp spans to the collector at this `URL`, and write nothing")
	flags.StringArrayVar(&q.collector.Headers, "header", nil, "add `NAME=VALUE` to each request to the collector")
	flags.StringVar(&q.options.At, "at", "", "have the html page open at this `EVENT`")
	flags.StringVar(&q.modelPath, "model", "", "put into the html page how the run matches the model in this `FILE`")
	addFilterFlags(q.command, &q.options.Filter)
	return q.command
}

func graphNames() (names []string) {
	for _, graph := range export.Graphs {
		names = append(names, string(graph))
	}
	return names
}

func (q *exportQuery) warn(text string) {
	fmt.Fprintf(q.command.ErrOrStderr(), "ddgen: warning: %s\n", text)
}

func (q *exportQuery) check() error {
	formats := strings.Join(slices.Sorted(maps.Keys(exportFormats)), ", ")
	switch given := q.command.Flags().Changed; {
	case !given("format"):
		return fmt.Errorf("export needs --format, one of %s", formats)
	case exportFormats[q.format] == nil:
		return fmt.Errorf("--format: %q is not one of %s", q.format, formats)
	case !slices.Contains(graphNames(), q.graph):
		return fmt.Errorf("--graph: %q is not one of %s", q.graph, strings.Join(graphNames(), ", "))
	case given("graph") && q.format != "dot" && q.format != "mermaid":
		return errors.New("--graph goes only with --format dot or mermaid")
	case q.sends() && q.format != "otlp":
		return errors.New("--endpoint and --send go only with --format otlp")
	case given("endpoint") && q.collector.Endpoint == "":
		return errors.New("--endpoint must be an http:// or https:// URL of a collector, and is empty")
	case (given("at") || given("model")) && q.format != "html":
		return errors.New("--at and --model go only with --format html")
	case given("header") && !q.sends():
		return errors.New("--header goes only with --endpoint or --send")
	}
	return nil
}

// sends reports whether the user has asked for that. A variable that happens to be set does not.
func (q *exportQuery) sends() bool { return q.send || q.command.Flags().Changed("endpoint") }

func (q *exportQuery) answer(args []string) error {
	if err := q.check(); err != nil {
		return err
	}
	file, err := readViewedModel(q.command, q.modelPath)
	if err != nil {
		return err
	}
	write := exportFormats[q.format]
	q.collector.Getenv, q.collector.Warn = os.Getenv, q.warn
	q.collector.UserAgent = "ddgen/" + strings.Trim(ddgenVersion(), "()")
	if q.sends() {
		to, err := collector.New(q.collector)
		if err != nil {
			return err
		}
		defer to.Close()
		write = exportScene(func(scene *export.Scene, _ io.Writer) error { return q.sendTo(to, scene) })
	} else if variable := q.collector.EndpointVariable(); variable != "" && q.format == "otlp" {
		fmt.Fprintf(q.command.ErrOrStderr(), "ddgen: writing the spans to stdout; --send sends them to the collector that %s names\n", variable)
	}
	q.run, err = openRun(q.command, args)
	if err != nil {
		return err
	}
	defer q.run.Close()
	q.options.Name, q.options.Warn = runName(args, q.run), q.warn
	q.options.Match, err = viewer.NewMatch(q.run, file)
	if err != nil {
		return err
	}
	if !q.values {
		q.redact()
	}
	return write(q, q.command.OutOrStdout())
}

// redact takes the program's data out of all that a format can read.
func (q *exportQuery) redact() {
	redact.Run(q.run)
	if match := q.options.Match; match != nil {
		match.Report = redact.Match(match.Report)
	}
}

func (q *exportQuery) sendTo(to *collector.Collector, scene *export.Scene) error {
	taken, err := scene.Send(q.command.Context(), to)
	if err != nil {
		return fmt.Errorf("%w; it took %s", err, display.Count(taken, "span"))
	}
	fmt.Fprintf(q.command.ErrOrStderr(), "ddgen: sent %s to %s as trace %s\n", display.Count(taken, "span"), to, scene.TraceID())
	return nil
}
