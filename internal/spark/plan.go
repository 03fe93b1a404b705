package spark

import (
	"os"

	"github.com/mixwell-go/mixwell/internal/table"
)

// maxTasks keeps what a pass sends to the driver from growing with the table.
const maxTasks = 4096

// waveBytes bounds the results of one Spark job, which Spark and the bridge each hold all at once.
const waveBytes = 128 << 20

// listPieces cuts the files into the pieces that can be read apart.
func listPieces(paths []string) ([]piece, error) {
	parts, err := table.Parts(paths)
	if err != nil {
		return nil, err
	}
	pieces := make([]piece, len(parts))
	for i, part := range parts {
		pieces[i] = piece{Part: part, Number: i}
		if i > 0 && part.Path == parts[i-1].Path {
			pieces[i].FileSize = pieces[i-1].FileSize
			continue
		}
		info, err := os.Stat(part.Path)
		if err != nil {
			return nil, err
		}
		pieces[i].FileSize = info.Size()
	}
	return pieces, nil
}

// planTasks shares the pieces out evenly, in order. The plan fixes the order
// of summation, so it depends on the files alone and never on the cluster.
func planTasks(pieces []piece, most int) []task {
	tasks := make([]task, min(len(pieces), most))
	boundary := func(i int) int64 { return int64(i) * int64(len(pieces)) / int64(len(tasks)) }
	for i := range tasks {
		tasks[i] = task{Number: i, Pieces: pieces[boundary(i):boundary(i+1)]}
	}
	return tasks
}

// waves cuts the tasks into runs whose results take at most limit bytes, unless one alone takes more.
func waves(tasks []task, resultBytes func(task) int64, limit int64) (runs [][]task) {
	first, held := 0, int64(0)
	for i, t := range tasks {
		size := resultBytes(t)
		if held += size; held > limit && i > first {
			runs, first, held = append(runs, tasks[first:i]), i, size
		}
	}
	if first < len(tasks) {
		runs = append(runs, tasks[first:])
	}
	return runs
}
