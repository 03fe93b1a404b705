package table

import (
	"archive/zip"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"golang.org/x/net/html/charset"
)

// checkArchive refuses other zip files, and oversized workbooks before anything is unpacked.
func checkArchive(f file) error {
	archive, err := zip.OpenReader(f.path)
	if err != nil {
		return fmt.Errorf("%s is a damaged workbook or zip archive: %w", f.name, err)
	}
	defer release(archive)
	var size float64
	workbook := false
	for _, member := range archive.File {
		size += float64(member.UncompressedSize64)
		workbook = workbook || strings.HasSuffix(strings.ToLower(member.Name), "workbook.xml")
	}
	if !workbook {
		return fmt.Errorf("%s is a zip archive but no xlsx workbook; unpack it, or save the table as xlsx, CSV or .npy", f.name)
	}
	if size > maxWorkbookBytes {
		return fmt.Errorf("%s unpacks to more than the limit of %d GiB; save the sheet as CSV", f.name, maxWorkbookBytes>>30)
	}
	return nil
}

// checkMarkup parses the parts that hold cells, since excelize takes malformed XML for the end of a sheet.
func checkMarkup(ctx context.Context, f file) error {
	archive, err := zip.OpenReader(f.path)
	if err != nil {
		return cannotRead(f.name, err)
	}
	defer release(archive)
	for _, member := range archive.File {
		name := strings.ToLower(member.Name)
		if path.Ext(name) != ".xml" || path.Base(path.Dir(name)) != "worksheets" && path.Base(name) != "sharedstrings.xml" {
			continue
		}
		if err := parseMember(ctx, member); err != nil {
			return fmt.Errorf("%s is a damaged workbook (%s: %w); repair it in a spreadsheet program, or export it again", f.name, clipName(member.Name), err)
		}
	}
	return nil
}

func parseMember(ctx context.Context, member *zip.File) error {
	text, err := member.Open()
	if err != nil {
		return err
	}
	defer release(text)
	decoder := xml.NewDecoder(text)
	decoder.CharsetReader = charset.NewReaderLabel
	for ctx.Err() == nil {
		if _, err := decoder.Token(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return ctx.Err()
}
