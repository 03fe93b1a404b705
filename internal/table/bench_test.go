package table

import (
	"io"
	"testing"
)

const benchRows, benchWidth = 200_000, 10

func BenchmarkRead(b *testing.B) {
	values := randomValues(benchRows * benchWidth)
	for _, name := range []string{"a.csv", "a.csv.gz", "a.parquet"} {
		b.Run(name, func(b *testing.B) {
			table := mustOpen(b, Options{}, save(b, name, written(name, benchWidth, values)))
			columns, _ := numericColumns(table)
			b.SetBytes(table.shards[0].size)
			b.ReportAllocs()
			for b.Loop() {
				check(table.Read(b.Context(), columns, false, func(*Batch) error { return nil }))
			}
		})
	}
}

func BenchmarkWrite(b *testing.B) {
	values := randomValues(benchRows * benchWidth)
	table := FromValues(uniqueNames(nil, benchWidth), values)
	for _, name := range []string{"a.csv", "a.parquet"} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				w := must(NewWriter(io.Discard, name, table, []Field{{Name: "added"}}))
				check(table.Read(b.Context(), nil, true, func(batch *Batch) error { return w.Write(batch, values[:batch.Rows], nil) }))
				check(w.Close())
			}
		})
	}
}

func BenchmarkOpenWide(b *testing.B) {
	path := save(b, "a.csv", written("a.csv", 50_000, randomValues(2*50_000)))
	b.ReportAllocs()
	for b.Loop() {
		check(must(Open(b.Context(), []string{path}, Options{})).Close())
	}
}
