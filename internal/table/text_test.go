package table

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// savedForms all hold the rows (1.5, 20), (-2.25, 3000) and (4, 5000).
var savedForms = []struct {
	name, text, names string
	options           Options
}{
	{name: "clean", text: "a,b\n1.5,20\n-2.25,3000\n4,5000\n"},
	{name: "mark and CRLF", text: "\ufeffa,b\r\n1.5,20\r\n-2.25,3000\r\n4,5000"},
	{name: "CR", text: "a,b\r1.5,20\r-2.25,3000\r4,5000\r\x1a"},
	{name: "UTF-16", text: must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("a\tb\r\n1.5\t20\r\n-2.25\t3000\r\n4\t5000\r\n"))},
	{name: "decimal commas", text: "a;b\n1,5;20\n-2,25;3000\n4;5000\n"},
	{name: "quoted decimal commas", text: "a,b\n\"1,5\",20\n\"-2,25\",3000\n4,5000\n"},
	{name: "thousands", text: "a,b\n1.5,20\n-2.25,\"3,000\"\n4,\"5,000\"\n"},
	{name: "German thousands", text: "a;b\n1,5;20\n-2,25;3.000\n4;5.000\n"},
	{name: "French thousands", text: "a;b\n1,5;20\n−2,25;3\u202f000\n4;5\u202f000\n"},
	{name: "quotes and spaces", text: "\"a\" , b \n \"1.5\" , +20\n-2.25\u00a0, 3e3 \n4.,\"5000\"\n"},
	{name: "blank lines", text: "\na,b\n\n1.5,20\n  \n-2.25,3000\n4,5000\n\n\n"},
	{name: "title", text: "Survey, spring, 2024\n\na,b\n1.5,20\n-2.25,3000\n4,5000\n"},
	{name: "padded title", text: "Survey;\na;b\n1,5;20\n-2,25;3000\n4;5000\n"},
	{name: "details", text: "By,Ann\nRows,3\n,\na,b\n1.5,20\n-2.25,3000\n4,5000\n"},
	{name: "comments", text: "# one, two\n# three\na,b\n1.5,20\n-2.25,3000\n4,5000\n"},
	{name: "sep line", text: "sep=;\na;b\n1.5;20\n-2.25;3000\n4;5000\n"},
	{name: "pandas index", text: ",a,b\n7,1.5,20\n1,-2.25,3000\n5,4,5000\n"},
	{name: "index read back", text: "Unnamed: 0,a,b\n7,1.5,20\n1,-2.25,3000\n5,4,5000\n"},
	{name: "index after a margin", text: ",,a,b\n,7,1.5,20\n,1,-2.25,3000\n,5,4,5000\n"},
	{name: "index of two levels", text: ",,a,b\n0,7,1.5,20\n0,1,-2.25,3000\n1,5,4,5000\n"},
	{name: "mark written twice", text: "\ufeff\ufeffa,b\n1.5,20\n-2.25,3000\n4,5000\n"},
	{name: "R write.table", text: "\"a\" \"b\"\n\"1\" 1.5 20\n\"2\" -2.25 3000\n\"3\" 4 5000\n"},
	{name: "R write.table with commas", text: "\"t\" \"a\" \"b\"\n\"1\" \"u\" 1,5 20\n\"2\" \"v\" -2,25 3000\n\"3\" \"w\" 4,0 5000\n"},
	{name: "savetxt", text: "# a b\n  1.5   20\n-2.25\t3000 \n    4 5000\n"},
	{name: "rows end in a delimiter", text: "a,b\n1.5,20,\n-2.25,3000,\n4,5000,\n"},
	{name: "header ends in a delimiter", text: "a,b,\n1.5,20\n-2.25,3000\n4,5000\n"},
	{name: "text columns", text: "t|a|b|d\n5\" nail|1.5|20|2020-01-02\n\"x|\ny\"|-2.25|3000|2020-01-03\n\"Big\" Joe|4|5000|2020-01-04\n"},
	{name: "no header", text: "1.5,20\n-2.25,3000\n4,5000\n", names: "x1|x2"},
	{name: "no header but text", text: "u;1,5;20\nv;-2,25;3000\nw;4;5000\n", names: "x2|x3"},
	{name: "repeated names", text: "a,a\n1.5,20\n-2.25,3000\n4,5000\n", names: "a|a.1"},
	{name: "other scripts", text: "長さ,e\u0301\n1.5,20\n-2.25,3000\n4,5000\n", names: "長さ|é"},
	{name: "a name like Parquet's magic", text: "PAR1,b\n1.5,20\n-2.25,3000\n4,5000\n", names: "PAR1|b"},
	{name: "pandas' made-up names", text: ",0,1\n0,1.5,20\n1,-2.25,3000\n2,4,5000\n", names: "0|1"},
	{"--encoding", "\xe9,b\n1.5,20\n-2.25,3000\n4,5000\n", "é|b", Options{Encoding: "latin1"}},
	{"--header", "a,7\n1.5,20\n-2.25,3000\n4,5000\n", "a|7", Options{Header: "yes"}},
	{"--skip", "\"open\r\n9,9\ra:b\n1.5:20\n-2.25:3000\n4:5000\n", "a|b", Options{Skip: 2, Delimiter: ":"}},
	{"--decimal", "a;b\n1,500;20\n-2,250;3.000\n4;5000\n", "a|b", Options{Decimal: ","}},
}

func TestSavedFormsGiveTheCleanTable(t *testing.T) {
	for _, form := range savedForms {
		t.Run(form.name, func(t *testing.T) {
			if form.names == "" {
				form.names = "a|b"
			}
			wantTable(t, form.options, form.names, []float64{1.5, 20, -2.25, 3000, 4, 5000}, save(t, "a.csv", form.text))
		})
	}
}

func TestRowsAndMissingCells(t *testing.T) {
	wantTable(t, Options{}, "a|b", []float64{nan, nan, 1, nan, nan, nan, nan, 2, nan, nan},
		save(t, "a.csv", "a,b\nNA,#N/A\n1,null\n\n,\n? ,2\n,\n"))
	wantTable(t, Options{}, "a", []float64{1, nan, 2}, save(t, "a.csv", "a\n1\n\"\"\n\n2\n"))
	wantTable(t, Options{}, "a", []float64{1.5, 2.25}, save(t, "a.csv", "a\n1,5\n2,25\n"))
	wantTable(t, Options{}, "Na", []float64{1, 2}, save(t, "a.csv", "Na\n1\n2\n"))
	wantTable(t, Options{}, "x1|x2", []float64{1, 2}, save(t, "a.csv", "1,2"))
	wantTable(t, Options{NA: []string{"-999", "n.d.", "inf"}}, "a|b", []float64{nan, 1, nan, 2, 3, nan},
		save(t, "a.csv", "a,b\n-999.0,1\nn.d.,2\n3,Inf\n"))
}

func TestBadTextIsExplained(t *testing.T) {
	many := "a,b\n" + strings.Repeat("1.5,2\r\n", 100_000)
	for text, parts := range map[string][]string{
		"":                                     {"a.csv is empty"},
		"\n \n,,\n":                            {"a.csv is empty"},
		"a,b\n":                                {"a.csv has a header but no rows"},
		"a,b\n,\n":                             {"a.csv has a header but no rows"},
		"a,b\n1,2\n3,Inf\n":                    {"a.csv, line 3, column b", "infinite"},
		"a,b\n1,2\n-1e999,4\n":                 {"a.csv, line 3, column a", "infinite"},
		"a,b\n1,2\n3,two\n5,6\n":               {"a.csv, line 3, column b", `"two"`, "--na", "--ignore"},
		"a,b\n1,two\n3,4\n5,6\n":               {"a.csv, line 2, column b", `"two"`},
		"t,b\nu,two\nv,4\nw,6\n":               {"a.csv, line 2, column b", `"two"`},
		"a,b\n1,2\n3,0x10\n5,6\n":              {"a.csv, line 3, column b"},
		"t,b\n\"u\nv\",2\n\nw,two\nx,3\n":      {"a.csv, line 5, column b"},
		"Title\n\na,b\n1,2\n3,two\n5,6\n":      {"a.csv, line 5, column b"},
		"a,b,c\n1,2,3\n4,5\n":                  {"a.csv, line 3, column c", "short"},
		"a,b\n3\n":                             {"a.csv, line 2, column b", "short"},
		"a,b\n1,2\n3,4,5\n6,7\n":               {"a.csv, line 3, column 3", "long"},
		"a,b\n1.5,2,3\n2.5,4,5\n":              {"a.csv, line 2, column 3", "long"},
		"a,t\n1,\"u\n2,v\n":                    {"a.csv, line 2, column t", "quote"},
		"a,t\n1,\"u\n2,\"v\n3,w\n":             {"a.csv, line 2, column t", "quote"},
		"1.5,two\n3,4\n5,6\n":                  {"a.csv, line 1", "--header"},
		"400,410,420\n.1,.2,.3\n.4,.5,.6\n":    {"a.csv, line 1", "--header"},
		"a;b\n1,234;5\n2,345;6\n":              {"a.csv, line 2, column a", "1234 or 1.234", "--decimal"},
		"a,b\n1.5,2\n\"1,234\",3\n2.5,4\n":     {"a.csv, line 3, column a", "--decimal"},
		"a;b\n1,5;2.5\n2,5;3.5\n3,5;4\n":       {"a.csv, line 2, column b", "--decimal"},
		"a,b\n1,2\n3,4\na,b\n5,6\n":            {"a.csv, line 4", "header is repeated"},
		"Gr\xf6\xdfe,b\n1,2\n":                 {"a.csv, line 1", "--encoding"},
		"a\x00,\x00b\x00\n\x001\x00":           {"--encoding utf-16le"},
		"g,g\na,b\n1,2\n3,4\n":                 {"a.csv, line 2", "--skip 1;"},
		"a,b\n1,2\n3,4\n5,6\nBy Ann,\n":        {"a.csv, line 5", "footnote"},
		"2019,2020\n1.5,7\n2.5,9\n":            {"a.csv, line 1", "--header"},
		"X\n\x00\x00\x00\x03":                  {"write.csv"},
		`{"a": 1}`:                             {"JSON"},
		many + "1,two\n" + many[4:] + "x,y\n":  {"a.csv, line 100002, column b"},
		strings.Repeat("1,", maxColumns) + "1": {"limit of 250000"},
	} {
		t.Run(clip(text), func(t *testing.T) {
			_, _, err := load(t, Options{}, save(t, "a.csv", text))
			wantError(t, err, parts...)
		})
	}
}

func TestLongLineIsRefused(t *testing.T) {
	if testing.Short() {
		t.Skip("reads two files of the largest line length")
	}
	endless := strings.Repeat("1,2\n", maxLineBytes/4+1)
	for _, text := range []string{strings.Repeat("x", maxLineBytes+1), "a,b\n1,2\n3,\"" + endless} {
		_, _, err := load(t, Options{}, save(t, "a.csv", text))
		wantError(t, err, "limit of 32 MiB")
	}
}

func TestColumnsAreJudgedBeyondTheFirstRows(t *testing.T) {
	const early = 60_000 // several batches
	path := save(t, "a.csv", "a,late,coded,class\n"+strings.Repeat("1,,n.d.,u\n", early)+strings.Repeat("1,2,3,v\n", early+1))
	table := mustOpen(t, Options{}, path)
	if _, names := numericColumns(table); fmt.Sprint(names) != "[a late coded]" {
		t.Errorf("numeric columns %v", names)
	}
}

func TestGuessesAreAnnounced(t *testing.T) {
	for text, notice := range map[string]string{
		"Title\na,b\n1,2\n3,4\n":              `skipped 1 line above the table, starting with "Title"`,
		"1,7\n3,4\n":                          "no header",
		"a,b\n1,\n2,NA\n":                     "column b has no values",
		"a,b\n1,low\n2,low\n3,4\n":            "column b is read as text",
		"a,b\n1,$5.00\n2,$6.50\n":             "carry a symbol or unit",
		"a,b\n1,5 mm\n2,6.5 mm\n":             "carry a symbol or unit",
		"t,a\nu,1\nv,2\nTotal,3\n":            "line 4: this row looks like a total",
		"a,b\n1.5,\"1,000\"\n2.5,\"2,000\"\n": `"2,000" is read as 2000`,
		"t,a\n" + strings.Repeat("u,1\n", 5000) + "Total,5000\r\n,\r\n": "the last row looks like a total",
		"t,a\n" + strings.Repeat("Total,1\n", 5000) + "u,1\n":           "",
		"t,a,b\nN1A1,1.5,2\n2020-01-02,2.5,NA\n":                        "",
	} {
		got := strings.Join(mustOpen(t, Options{}, save(t, "a.csv", text)).Notices(), "\n")
		if !strings.Contains(got, notice) || notice == "" && got != "" {
			t.Errorf("%q gave the notices %q, want %q", clip(text), got, notice)
		}
	}
}

// Tiny batches put a cut at every kind of place: inside quotes, between doubled quotes, and within CRLF.
func TestTokeniserAgreesWithEncodingCSV(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "1", ",", `"`, "\n", " ", "é", ";", "\t"}
	for range 60 {
		var text bytes.Buffer
		out := csv.NewWriter(&text)
		out.Comma, out.UseCRLF = rune(",;\t"[random.IntN(3)]), random.IntN(2) == 0
		check(out.Write([]string{"a", "b", "c"}))
		for range 30 {
			row := []string{"", "x", ""}
			for range random.IntN(12) {
				row[random.IntN(3)] += pieces[random.IntN(len(pieces))]
			}
			check(out.Write(row))
		}
		out.Flush()
		table := mustOpen(t, Options{Delimiter: string(out.Comma), Header: "yes"}, save(t, "a.csv", text.Bytes()))
		table.shards[0].format.(*textFormat).batchBytes = 1 + random.IntN(40)
		got := must(cells(t, table))
		for _, row := range got {
			for i := range row {
				row[i] = strings.ReplaceAll(row[i], "\r\n", "\n") // as encoding/csv does
			}
		}
		in := csv.NewReader(&text)
		in.Comma = out.Comma
		if want := must(in.ReadAll())[1:]; !reflect.DeepEqual(got, want) {
			t.Fatalf("got %q\nwant %q", got, want)
		}
		line, _ := in.FieldPos(0)
		if place := table.Place(29, 1); !strings.HasSuffix(place, fmt.Sprintf("a.csv, line %d, column b", line)) {
			t.Fatalf("the last row is on line %d, not at %s", line, place)
		}
	}
}

func TestPublishedPenguins(t *testing.T) {
	shared := os.Getenv("MIXWELL_SHARED")
	if shared == "" {
		t.Skip("MIXWELL_SHARED is not set")
	}
	var tables [2][]float64
	for i, f := range []struct {
		name  string
		first int
	}{{"penguins.csv", 2}, {"penguins_raw.csv", 9}} {
		table := mustOpen(t, Options{}, filepath.Join(shared, "real", "as-published", f.name))
		tables[i] = must(readColumns(t, table, []int{f.first, f.first + 1, f.first + 2, f.first + 3}))
	}
	if len(tables[0]) != 4*344 || !sameBits(tables[0], tables[1]) {
		t.Error("the two files give different measurements")
	}
}
