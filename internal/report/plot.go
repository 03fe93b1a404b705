package report

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/mixwell-go/mixwell/internal/model"
	"github.com/mixwell-go/mixwell/internal/table"
)

// Plot draws one plot. rows is what Gather kept for this model, or nil if the plot needs none.
func Plot(w io.Writer, m *model.Model, rows *Rows, o PlotOptions) error {
	if err := o.Validate(); err != nil {
		return err
	}
	if rows == nil && o.NeedsRows() {
		return fmt.Errorf("the %s plot draws rows, so it needs the data as well as the model", o.kind())
	}
	columns, err := findColumns(m, o.Columns)
	if err != nil {
		return err
	}
	var namesNote string
	if o.Format != "svg" && o.kind() != "k" {
		m, namesNote = withDrawableNames(m)
	}
	s := newScene(m, rows)
	var f figure
	switch o.kind() {
	case "clusters":
		f = s.clustersFigure(columns)
	case "density":
		f = s.densityFigure(columns)
	case "uncertainty":
		f = s.uncertaintyFigure(columns)
	case "pairs":
		if len(m.Columns) < 2 {
			return errors.New("the pairs plot needs two columns and the model has one; draw the clusters or density plot")
		}
		f = s.pairsFigure(columns)
	case "trace":
		f = s.traceFigure(columns)
	case "k":
		f = s.countFigure()
	}
	f.caption = append(f.caption, namesNote)
	return f.write(w, o)
}

// findColumns gives the places of named columns in the model, or nil for no names.
func findColumns(m *model.Model, names []string) ([]int, error) {
	fitted := make([]string, len(m.Columns))
	for j, column := range m.Columns {
		fitted[j] = column.Name
	}
	var columns []int
	for _, name := range names {
		j := slices.Index(fitted, name)
		if j < 0 {
			var err error
			if j, err = table.FromValues(fitted, nil).Find(name); err != nil {
				return nil, fmt.Errorf("only fitted columns can be drawn: %w", err)
			}
		}
		columns = append(columns, j)
	}
	return columns, nil
}

// axes frames the user's columns, or else the default view.
func (s *scene) axes(columns []int) []axis {
	if columns == nil {
		return s.framedView()
	}
	return s.framedColumns(columns)
}
