package runreport

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/ddgen/ddgen/internal/base/store"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/logging/trace"
)

// WriteList prints a table of stored runs.
func WriteList(w io.Writer, runs []store.Run) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "RUN\tSTARTED\tSIZE\tPROGRAMS")
	for _, run := range runs {
		fmt.Fprintf(table, "%s\t%s\t%.1f MB\t%s\n", filepath.Base(run.Dir),
			run.Started.Local().Format(time.DateTime), float64(run.Size())/1e6, programsOf(run))
	}
	return table.Flush()
}

// programsOf names the first few programs that recorded into a run.
func programsOf(run store.Run) string {
	const few = 3
	traces, _ := trace.List(run.Dir) // it may just have been pruned
	var names []string
	for _, path := range traces {
		name := strings.TrimSuffix(filepath.Base(path), wire.TraceSuffix)
		name = name[:max(0, strings.LastIndexByte(name, '-'))]
		if strings.ContainsFunc(name, unicode.IsControl) {
			name = strconv.Quote(name)
		}
		names = append(names, name)
	}
	names = slices.Compact(names)
	if len(names) > few {
		names = append(names[:few], fmt.Sprintf("and %d more", len(names)-few))
	}
	if run.Active() {
		names = append(names, "(running)")
	}
	return strings.Join(names, " ")
}
