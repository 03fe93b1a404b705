// Package folder decides which files of a folder are shards of a table.
package folder

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var tableExtensions = []string{
	"", ".csv", ".tsv", ".tab", ".txt", ".dat", ".data", ".psv", ".parquet", ".parq", ".pq",
	".npy", ".xlsx", ".xlsm", ".gz", ".zst", ".zstd",
}

// hidden reports whether Spark, Excel or the system left the name behind as bookkeeping.
func hidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") || strings.HasPrefix(name, "~$")
}

// Takes reports whether List would return a file at this path, which is relative to the folder.
func Takes(relative string) bool {
	if slices.ContainsFunc(strings.Split(relative, string(filepath.Separator)), hidden) {
		return false
	}
	extension := strings.ToLower(filepath.Ext(relative))
	numbered := strings.Trim(extension, ".0123456789") == "" // data.csv.001
	return numbered || slices.Contains(tableExtensions, extension)
}

var digitRun = regexp.MustCompile(`\d+`)

// sortKey pads numbers, so that part-2 comes before part-10.
func sortKey(name string) string {
	const width = 20
	return digitRun.ReplaceAllStringFunc(name, func(digits string) string {
		return strings.Repeat("0", max(0, width-len(digits))) + digits
	})
}

// List returns the shards under dir in name order, with numbers ordered by value, and the visible files that are not shards.
func List(dir string) (shards, others []string, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, nil, err
	}
	keys := make(map[string]string, len(entries))
	for _, entry := range entries {
		keys[entry.Name()] = sortKey(entry.Name())
	}
	slices.SortStableFunc(entries, func(a, b os.DirEntry) int { return strings.Compare(keys[a.Name()], keys[b.Name()]) })
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch {
		case hidden(entry.Name()):
		case entry.IsDir():
			inner, rest, err := List(path)
			if err != nil {
				return nil, nil, err
			}
			shards, others = append(shards, inner...), append(others, rest...)
		case Takes(entry.Name()):
			shards = append(shards, path)
		default:
			others = append(others, path)
		}
	}
	return shards, others, nil
}
