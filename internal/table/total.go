package table

import (
	"bytes"
	"os"
	"slices"
	"strings"
)

// isTotal reports whether a row is labelled as a spreadsheet's summary rows are.
func isTotal(r record) bool {
	labels := slices.DeleteFunc(slices.Clone(r.cells), func(cell string) bool { return cell == "" })
	return slices.ContainsFunc(labels[:min(2, len(labels))], func(cell string) bool {
		label := strings.ToLower(strings.Trim(cell, " :"))
		return slices.Contains([]string{"total", "totals", "grand total", "sum", "mean", "average"}, label)
	})
}

// endsInTotal looks at the file's last bytes as they are stored, so it finds nothing in compressed or UTF-16 text.
// It leaves a failure to the reading proper.
func (f *textFormat) endsInTotal(m *missing) bool {
	handle, err := os.Open(f.path)
	if err != nil {
		return false
	}
	defer release(handle)
	tail := make([]byte, min(f.size, 8<<10))
	if _, err := handle.ReadAt(tail, f.size-int64(len(tail))); err != nil {
		return false
	}
	tail = bytes.TrimRight(tail, " \t\r\n"+string(rune(f.delimiter)))
	line := sample{data: tail[bytes.LastIndexAny(tail, "\r\n")+1:], atEnd: true, missing: m}
	records, _ := line.records(f.delimiter, 1)
	return len(records) == 1 && isTotal(records[0])
}
