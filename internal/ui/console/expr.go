package console

import (
	"fmt"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/expression"
	"github.com/ddgen/ddgen/internal/base/eval"
	"github.com/ddgen/ddgen/internal/history/display"
)

// parseExpr reads a command's argument for a process to evaluate.
func parseExpr(text string) (*eval.Node, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return nil, errUsage
	}
	root, err := expression.ParseForProcess(text)
	if err != nil && eval.ClassOf(err) == eval.Syntax {
		return nil, fmt.Errorf("%s is no Go expression: %w", display.Clip(text, 60), err)
	}
	return root, err
}
