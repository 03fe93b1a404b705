package table

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"
)

// checkPages reads a column chunk's page headers, as parquet-go allocates whatever they claim.
func checkPages(file *parquet.File, chunk *meta.ColumnMetaData) error {
	at := chunk.DataPageOffset
	if chunk.DictionaryPageOffset > 0 {
		at = chunk.DictionaryPageOffset
	}
	end := min(at+chunk.TotalCompressedSize, file.Size())
	buffered := bufio.NewReaderSize(nil, 256)
	for at < end {
		section := io.NewSectionReader(file, at, end-at)
		buffered.Reset(section)
		var header meta.PageHeader
		if err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(buffered)).Decode(&header); err != nil {
			return err
		}
		values := max(header.DataPageHeader.V.NumValues, header.DataPageHeaderV2.V.NumValues, header.DictionaryPageHeader.V.NumValues)
		if header.UncompressedPageSize > maxPageBytes || values > maxPageBytes/8 {
			return errPageTooLarge
		}
		read, _ := section.Seek(0, io.SeekCurrent)
		if at += read - int64(buffered.Buffered()) + int64(header.CompressedPageSize); header.CompressedPageSize < 0 || at > end {
			return errors.New("a page runs past the end of its column")
		}
		if chunk.Codec == meta.Snappy && snappyLength(&header, buffered) > maxPageBytes {
			return errPageTooLarge
		}
	}
	return nil
}

var errPageTooLarge = fmt.Errorf("a page unpacks to more than the limit of %d MiB; write it with smaller pages", maxPageBytes>>20)

// snappyLength returns the size that a page's Snappy block claims for itself, whatever the header says.
func snappyLength(header *meta.PageHeader, body *bufio.Reader) uint64 {
	v2 := header.DataPageHeaderV2.V // its levels come first, and are never compressed
	levels := v2.RepetitionLevelsByteLength + v2.DefinitionLevelsByteLength
	if v2.IsCompressed.Valid && !v2.IsCompressed.V || levels >= header.CompressedPageSize {
		return 0
	}
	_, _ = body.Discard(int(levels)) // the reading proper reports a damaged page
	length, _ := binary.ReadUvarint(body)
	return length
}

// leafCursor reads one leaf column of a row group, a given number of rows at a time.
type leafCursor struct {
	leaf    int
	nested  bool
	chunk   parquet.ColumnChunk
	left    int64 // rows
	pages   parquet.Pages
	page    parquet.Page
	reader  parquet.ValueReader
	buffer  []parquet.Value
	pending []parquet.Value // read from the page but not yet taken
}

func (c *leafCursor) open(chunk parquet.ColumnChunk, rows int64) { c.chunk, c.left = chunk, rows }

func (c *leafCursor) close() {
	c.releasePage()
	if c.pages != nil {
		release(c.pages)
	}
	c.pages, c.pending = nil, nil
}

func (c *leafCursor) releasePage() {
	if c.page != nil {
		parquet.Release(c.page)
	}
	c.page, c.reader = nil, nil
}

// read fills some of values from one page. They are valid until the next call.
func (c *leafCursor) read(values []parquet.Value) (int, error) {
	for {
		if c.reader != nil {
			n, err := c.reader.ReadValues(values)
			if err != nil && !errors.Is(err, io.EOF) {
				return 0, err
			} else if n > 0 {
				return n, nil
			}
			c.releasePage()
		}
		page, err := c.pages.ReadPage()
		if err != nil {
			return 0, err
		}
		c.page, c.reader = page, page.Values()
	}
}

var errColumnShort = errors.New("a column has fewer rows than the file declares")

// take holds pages only from a chunk's first row to its last, so that a short, wide file needs few at once.
func (c *leafCursor) take(to *leafValues, rows int) error {
	if c.pages == nil {
		c.pages = c.chunk.Pages()
	}
	if c.left -= int64(rows); c.left == 0 {
		defer c.close()
	}
	to.bytes = to.bytes[:0]
	if c.nested {
		return c.takeNested(to, rows)
	}
	to.values = resize(to.values, rows)
	for have := 0; have < rows; {
		n, err := c.read(to.values[have:])
		if errors.Is(err, io.EOF) {
			return errColumnShort
		} else if err != nil {
			return err
		}
		if k := c.page.Type().Kind(); k == parquet.ByteArray || k == parquet.FixedLenByteArray || k == parquet.Int96 {
			for i := have; i < have+n; i++ {
				to.values[i] = to.own(to.values[i])
			}
		}
		have += n
	}
	return nil
}

// takeNested reads up to the next value that starts a row, since a row may hold any number of values.
func (c *leafCursor) takeNested(to *leafValues, rows int) error {
	to.values, to.starts = to.values[:0], to.starts[:0]
	for ; ; c.pending = c.pending[1:] {
		if len(c.pending) == 0 {
			c.buffer = resize(c.buffer, 256)
			n, err := c.read(c.buffer)
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return err
			}
			c.pending = c.buffer[:n]
		}
		if c.pending[0].RepetitionLevel() == 0 {
			if len(to.starts) == rows {
				break
			}
			to.starts = append(to.starts, len(to.values))
		}
		to.values = append(to.values, to.own(c.pending[0]))
	}
	if len(to.starts) < rows {
		return errColumnShort
	}
	to.starts = append(to.starts, len(to.values))
	return nil
}

// own copies a value's bytes out of its page, which is about to be reused.
func (l *leafValues) own(v parquet.Value) parquet.Value {
	if v.IsNull() || v.Kind() != parquet.ByteArray {
		return v.Clone()
	}
	start := len(l.bytes)
	l.bytes = append(l.bytes, v.ByteArray()...)
	return parquet.ByteArrayValue(slices.Clip(l.bytes[start:])).Level(v.RepetitionLevel(), v.DefinitionLevel(), v.Column())
}
