package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func text(content string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		return err
	}
}

func wantContent(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

func TestFailureLeavesTheOldFile(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, Write("out", text("old")))
	failure := errors.New("interrupted")
	for _, name := range []string{"out", "new"} {
		err := Write(name, func(w io.Writer) error {
			check(t, text(strings.Repeat("x", 1<<20))(w))
			wantContent(t, "out", "old")
			return failure
		})
		if !errors.Is(err, failure) {
			t.Errorf("got %v", err)
		}
	}
	wantContent(t, "out", "old")
	if left, _ := os.ReadDir("."); len(left) != 1 {
		t.Errorf("left %v", left)
	}
}

func TestCheck(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	check(t, os.MkdirAll("shards/inner", 0o700))
	check(t, Write("in.csv", text("a")))
	check(t, Write("shards/a.csv", text("a")))
	check(t, os.Link("in.csv", "twin.csv"))
	check(t, os.Link("shards/a.csv", "shard-twin.csv"))
	for output, want := range map[string]string{
		"in.csv": "also the input", filepath.Join(dir, "in.csv"): "also the input", "twin.csv": "also the input",
		"shard-twin.csv": "also the input", "shards/new.csv": "input folder", "shards/inner/new.parquet": "input folder",
		"shards": "is a folder", "absent/out.csv": "does not exist", "": "empty",
		"out.csv": "", "-": "", "shards/model.json": "", "shards/_labels.csv": "",
	} {
		err := Check(output, []string{"in.csv", "shards", "absent.csv"})
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", output, err, want)
		}
	}
	if left, _ := os.ReadDir("."); len(left) != 4 {
		t.Errorf("left %v", left)
	}
}
