package table

import (
	"fmt"
	"io"
	"math"
	"reflect"

	"github.com/parquet-go/parquet-go"
)

// rowGroupBytes bounds what the writer holds before a row group goes out.
const rowGroupBytes = 16 << 20

type parquetEncoder struct {
	out     io.Writer
	source  *Table
	columns []outputColumn
	fields  []Field
	writer  *parquet.GenericWriter[any] // made at the first write, when it is known which columns are imputed
	values  []parquet.Value
	held    int
}

func newParquetEncoder(w io.Writer, source *Table, extra []Field) (encoder, error) {
	e := &parquetEncoder{out: w, source: source, fields: extra}
	var err error
	if source != nil {
		e.columns, err = source.outputColumns()
	}
	return e, err
}

// orderedGroup keeps its fields in order, where parquet.Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

type namedNode struct {
	parquet.Node
	name string
}

func (n namedNode) Name() string { return n.name }

// Value serves only the writing of Go structs, which is not used.
func (namedNode) Value(reflect.Value) reflect.Value { return reflect.Value{} }

// start makes the schema. slots marks the imputed columns, which must be able to hold fractions.
func (e *parquetEncoder) start(slots []int) {
	root := orderedGroup{Group: parquet.Group{}}
	add := func(name string, node parquet.Node) {
		root.Group[name] = node
		root.fields = append(root.fields, namedNode{node, name})
	}
	asWritten := e.source != nil
	for i := range e.columns {
		if slots != nil && slots[i] >= 0 && !e.columns[i].isFloat() {
			e.columns[i] = doubleColumn
		}
		asWritten = asWritten && e.columns[i].convert == nil
		add(e.source.columns[i].Name, e.columns[i].node)
	}
	for _, field := range e.fields {
		if field.Integer {
			add(field.Name, integerColumn.node)
		} else {
			add(field.Name, doubleColumn.node)
		}
	}
	options := []parquet.WriterOption{
		parquet.NewSchema("schema", root), parquet.Compression(&parquet.Snappy),
		parquet.PageBufferSize(min(256<<10, max(1<<10, rowGroupBytes/max(1, len(root.fields))))),
		parquet.DataPageVersion(1), parquet.DefaultEncodingFor(parquet.ByteArray, &parquet.Plain), // what every reader knows
	}
	if asWritten && len(e.source.shards) == 1 {
		if f, ok := e.source.shards[0].format.(*parquetFormat); ok && f.pandas != "" && f.rowGroup < 0 {
			options = append(options, parquet.KeyValueMetadata("pandas", f.pandas)) // restores the index and nullable types
		}
	}
	e.writer = parquet.NewGenericWriter[any](e.out, options...)
}

func (e *parquetEncoder) write(r *rows) error {
	if e.writer == nil {
		e.start(r.slots)
	}
	step := batchRows(len(e.fields))
	if r.batch != nil {
		step = r.count
	}
	for from := 0; from < r.count; from += step {
		if err := e.writeRows(r, from, min(from+step, r.count)); err != nil {
			return err
		}
		if e.held >= rowGroupBytes {
			e.held = 0
			if err := e.writer.Flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *parquetEncoder) writeRows(r *rows, from, to int) error {
	leaves := e.writer.ColumnWriters()
	put := func(values []parquet.Value) error {
		for _, v := range values {
			if e.held += 8; v.Kind() == parquet.ByteArray {
				e.held += len(v.ByteArray())
			}
		}
		_, err := leaves[0].WriteRowValues(values)
		leaves = leaves[1:]
		return err
	}
	for column := range e.columns {
		if err := e.writeColumn(r, column, put); err != nil {
			return err
		}
	}
	for i, field := range e.fields {
		e.values = e.values[:0]
		for row := from; row < to; row++ {
			v := r.extra[row*len(e.fields)+i]
			if field.Integer && !math.IsNaN(v) {
				e.values = append(e.values, optional(parquet.Int64Value(int64(v))))
			} else {
				e.values = append(e.values, optional(double(v)))
			}
		}
		if err := put(e.values); err != nil {
			return err
		}
	}
	return nil
}

func (e *parquetEncoder) writeColumn(r *rows, column int, put func([]parquet.Value) error) error {
	b, c := r.batch, e.columns[column]
	s := b.request.shard
	var stored []parquet.Value
	if c.convert == nil {
		field := s.format.(*parquetFormat).fields[s.order[column]]
		if field.nested {
			for _, leaf := range b.leaves[field.first:field.last] {
				if err := put(leaf.values); err != nil {
					return err
				}
			}
			return nil
		}
		stored = b.leaves[field.first].values
	}
	e.values = resize(e.values, b.Rows)
	var scratch []byte
	n := b.notationOf(column)
	for row := range b.Rows {
		var v parquet.Value
		if filled, ok := r.imputed(row, column); ok && c.node.Type().Kind() == parquet.Float {
			v = parquet.FloatValue(float32(filled))
		} else if ok {
			v = parquet.DoubleValue(filled)
		} else if stored != nil {
			v = stored[row]
		} else {
			var err error
			if v, err = c.convert(b.cell(row, column, &scratch), n, b.request.missing); err != nil {
				return fmt.Errorf("%s: %w", b.place(row, s.order[column]), err)
			}
		}
		e.values[row] = optional(v)
	}
	return put(e.values)
}

// optional sets the levels of a value in a flat column that may hold nulls.
func optional(v parquet.Value) parquet.Value {
	if v.IsNull() {
		return parquet.NullValue()
	}
	return v.Level(0, 1, 0)
}

func double(v float64) parquet.Value {
	if math.IsNaN(v) {
		return parquet.NullValue()
	}
	return parquet.DoubleValue(v)
}

func (e *parquetEncoder) close() error {
	if e.writer == nil {
		e.start(nil)
	}
	return e.writer.Close()
}
