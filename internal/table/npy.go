package table

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"strconv"
	"sync"
	"unsafe"

	"codeberg.org/sbinet/npyio/npy"
	"github.com/edsrzf/mmap-go"
)

// npyFormat reads NumPy's format. npyio reads the header; it cannot stream the values.
type npyFormat struct {
	file
	offset, rows int64
	width        int
	class        byte // NumPy's f, i or u
	itemSize     int
	bigEndian    bool
	byColumn     bool

	mapping sync.Once
	memory  mmap.MMap
}

func openNpy(f file) (s *shard, err error) {
	defer damaged(f.name, ".npy file", &err)
	handle, err := os.Open(f.path)
	if err != nil {
		return nil, cannotRead(f.name, err)
	}
	defer release(handle)

	var start [12]byte
	if _, err := handle.ReadAt(start[:], 0); err != nil {
		return nil, cannotRead(f.name, err)
	}
	offset := 10 + int64(binary.LittleEndian.Uint16(start[8:]))
	if start[6] > 1 {
		offset = 12 + int64(binary.LittleEndian.Uint32(start[8:]))
	}
	if offset > min(f.size, 1<<20) {
		return nil, fmt.Errorf("%s is a damaged .npy file: its header claims %d bytes", f.name, offset)
	}
	reader, err := npy.NewReader(handle)
	if err != nil {
		return nil, fmt.Errorf("%s is a damaged or unsupported .npy file: %w", f.name, err)
	}
	description := reader.Header.Descr
	format := &npyFormat{file: f, offset: offset, byColumn: description.Fortran}
	if err := format.setType(description.Type); err != nil {
		return nil, err
	}
	if err := format.setShape(description.Shape); err != nil {
		return nil, err
	}
	s = newShard(f, format, nil, format.width, kindNumber)
	s.empty = format.rows == 0
	return s, nil
}

func (f *npyFormat) setType(quoted string) error {
	if len(quoted) == len("'<f8'") {
		switch quoted[2:4] {
		case "f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8":
			f.bigEndian, f.class, f.itemSize = quoted[1] == '>', quoted[2], int(quoted[3]-'0')
			return nil
		}
	}
	return fmt.Errorf("%s holds the NumPy type %s, not plain floats or integers; save array.astype(float), or named columns as Parquet", f.name, clipName(quoted))
}

func (f *npyFormat) setShape(shape []int) error {
	if len(shape) == 1 {
		shape = []int{shape[0], 1}
	}
	switch {
	case len(shape) != 2:
		return fmt.Errorf("%s has %s; reshape it to rows by columns", f.name, count(len(shape), "dimension"))
	case shape[0] < 0 || shape[1] <= 0:
		return fmt.Errorf("%s has the shape %d by %d, which holds no values", f.name, shape[0], shape[1])
	case shape[1] > maxColumns:
		return tooWide(f.name)
	}
	f.rows, f.width = int64(shape[0]), shape[1]
	rowBytes := int64(f.width * f.itemSize)
	if held := (f.size - f.offset) / rowBytes; held < f.rows {
		return fmt.Errorf("%s is cut short: it declares %d rows and has room for %d; copy or save it again", f.name, f.rows, held)
	}
	if f.size > f.offset+f.rows*rowBytes {
		return fmt.Errorf("%s has more data after its array; save each array to a file of its own", f.name)
	}
	return nil
}

func (f *npyFormat) scan(_ *request, q *queue) error {
	handle, err := os.Open(f.path)
	if err != nil {
		return cannotRead(f.name, err)
	}
	defer release(handle)
	step := batchRows(f.width)
	if f.byColumn {
		step = max(step, min(256, 8*batchRows(f.width))) // each column costs a read
	}
	return scanRows(q, f.rows, step, func(b *Batch) error {
		b.raw = resize(b.raw, b.Rows*f.width*f.itemSize)
		runs, first := 1, b.start*int64(f.width)
		if f.byColumn {
			runs, first = f.width, b.start
		}
		length := len(b.raw) / runs
		for run := range runs {
			at := f.offset + (first+int64(run)*f.rows)*int64(f.itemSize)
			if _, err := handle.ReadAt(b.raw[run*length:][:length], at); err != nil {
				return cannotRead(f.name, err)
			}
		}
		return nil
	})
}

func (f *npyFormat) isDoubleRows() bool {
	return f.class == 'f' && f.itemSize == 8 && !f.bigEndian && (!f.byColumn || f.width == 1)
}

func (f *npyFormat) decode(r *request, b *Batch) error {
	b.Values = resize(b.Values, b.Rows*len(r.columns))
	plain := f.isDoubleRows()
	for row := range b.Rows {
		to := b.Values[row*len(r.columns):][:len(r.columns)]
		if plain {
			from := b.raw[row*f.width*8:]
			for slot, column := range r.columns {
				to[slot] = math.Float64frombits(binary.LittleEndian.Uint64(from[column*8:]))
			}
			continue
		}
		for slot, column := range r.columns {
			to[slot] = f.number(f.item(b, row, column))
		}
	}
	return nil
}

// item returns a cell's bits, with a signed integer's sign extended.
func (f *npyFormat) item(b *Batch, row, column int) uint64 {
	at := row*f.width + column
	if f.byColumn {
		at = column*b.Rows + row
	}
	var bits uint64
	for i, octet := range b.raw[at*f.itemSize:][:f.itemSize] {
		if f.bigEndian {
			bits = bits<<8 | uint64(octet)
		} else {
			bits |= uint64(octet) << (8 * i)
		}
	}
	if spare := 64 - 8*f.itemSize; f.class == 'i' {
		return uint64(int64(bits<<spare) >> spare)
	}
	return bits
}

func (f *npyFormat) number(bits uint64) float64 {
	switch {
	case f.class == 'i':
		return float64(int64(bits))
	case f.class == 'u':
		return float64(bits)
	case f.itemSize == 2:
		return halfFloat(uint16(bits))
	case f.itemSize == 4:
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

func (f *npyFormat) cell(b *Batch, row, column int, scratch *[]byte) []byte {
	switch bits := f.item(b, row, column); f.class {
	case 'i':
		*scratch = strconv.AppendInt((*scratch)[:0], int64(bits), 10)
	case 'u':
		*scratch = strconv.AppendUint((*scratch)[:0], bits, 10)
	default:
		*scratch = appendFloat((*scratch)[:0], f.number(bits), max(32, 8*f.itemSize))
	}
	return *scratch
}

func (*npyFormat) place(b *Batch, row int) string { return rowPlace(b, row) }

// mapped returns the values where they lie, if they are laid out as a Go slice would be.
func (f *npyFormat) mapped() ([]float64, bool) {
	littleEndian := binary.NativeEndian.Uint16([]byte{1, 0}) == 1
	if !f.isDoubleRows() || !littleEndian || f.offset%8 != 0 || f.rows == 0 {
		return nil, false
	}
	f.mapping.Do(func() {
		if handle, err := os.Open(f.path); err == nil {
			defer release(handle)
			f.memory, _ = mmap.Map(handle, mmap.RDONLY, 0) // without a mapping the caller uses Read
		}
	})
	if int64(len(f.memory)) != f.size {
		return nil, false
	}
	return unsafe.Slice((*float64)(unsafe.Pointer(&f.memory[f.offset])), f.rows*int64(f.width)), true
}

func (f *npyFormat) unmap() error {
	if f.memory == nil {
		return nil
	}
	return f.memory.Unmap()
}
