package report

import (
	"context"
	"errors"
	"io"

	"github.com/mixwell-go/mixwell/internal/model"
	"github.com/mixwell-go/mixwell/internal/table"
)

// Rows is what one pass keeps of a table.
type Rows struct{}

// Gather reads the table once.
func Gather(ctx context.Context, m *model.Model, t *table.Table, threads int, progress func(done float64)) (*Rows, error) {
	return nil, errors.ErrUnsupported
}

// Plot draws one plot.
func Plot(w io.Writer, m *model.Model, rows *Rows, o PlotOptions) error { return errors.ErrUnsupported }

// Page writes the report.
func Page(w io.Writer, m *model.Model, rows *Rows, o PageOptions) error { return errors.ErrUnsupported }
