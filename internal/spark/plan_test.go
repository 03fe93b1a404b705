package spark

import (
	"slices"
	"testing"
)

func TestTasksCoverThePiecesOnceAndEvenly(t *testing.T) {
	for _, n := range []int{1, 8, maxTasks, maxTasks + 1, 25 * maxTasks / 2} {
		pieces := make([]piece, n)
		for i := range pieces {
			pieces[i].Number = i
		}
		var covered []piece
		tasks := planTasks(pieces, maxTasks)
		for i, task := range tasks {
			if extra := len(task.Pieces) - n/len(tasks); task.Number != i || extra < 0 || extra > 1 {
				t.Fatalf("of %d pieces, task %d is numbered %d and has %d", n, i, task.Number, len(task.Pieces))
			}
			covered = append(covered, task.Pieces...)
		}
		if len(tasks) != min(n, maxTasks) || !slices.Equal(covered, pieces) {
			t.Errorf("%d tasks cover %d of %d pieces", len(tasks), len(covered), n)
		}
	}
}

func TestWavesStayWithinTheLimit(t *testing.T) {
	sizes := []int64{30, 4, 6, 1, 9, 1, 11, 0}
	var lengths []int
	for _, run := range waves(planTasks(make([]piece, len(sizes)), maxTasks), func(t task) int64 { return sizes[t.Number] }, 10) {
		lengths = append(lengths, len(run))
	}
	if want := []int{1, 2, 2, 1, 1, 1}; !slices.Equal(lengths, want) {
		t.Errorf("the waves have %v tasks, not %v", lengths, want)
	}
}

func TestPartNames(t *testing.T) {
	for name, want := range map[string]string{
		"out": ".csv", "run.2024": ".csv", "a.parquet/b": ".csv", "Out.PARQUET/": ".parquet", ".pq": ".pq", "out.tsv.zst": ".tsv.zst", "out.gz": ".csv.gz",
	} {
		if got := extension(name); got != want {
			t.Errorf("parts of %s end in %s, not %s", name, got, want)
		}
	}
	if got := partName(7, 100_001, ".csv"); got != "part-000007.csv" {
		t.Errorf("the name is %s", got)
	}
}
