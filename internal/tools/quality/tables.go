package main

import (
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"

	"github.com/mixwell-go/mixwell"
)

// label is the column of known classes.
const label = "label"

// peerScores is one line of peers.csv. An empty cell is NaN.
type peerScores struct {
	name   string
	scores map[string]float64
}

// readNumbers reads a CSV file's header, its first column's text, and all cells as numbers or NaN.
func readNumbers(path string) (header, first []string, rows [][]float64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, nil, err
	}
	defer func() { _ = file.Close() }()
	records, err := csv.NewReader(file).ReadAll()
	if err != nil || len(records) < 2 {
		return nil, nil, nil, errors.Join(err, fmt.Errorf("%s is not a CSV file with a header and rows", path))
	}
	for _, record := range records[1:] {
		row := make([]float64, len(record))
		for j, text := range record {
			if row[j], err = strconv.ParseFloat(text, 64); err != nil {
				row[j] = math.NaN()
			}
		}
		first, rows = append(first, record[0]), append(rows, row)
	}
	return records[0], first, rows, nil
}

func readPeers(path string) ([]peerScores, error) {
	header, names, rows, err := readNumbers(path)
	sets := make([]peerScores, len(rows))
	for i, row := range rows {
		sets[i] = peerScores{names[i], map[string]float64{}}
		for j, v := range row {
			sets[i].scores[header[j]] = v
		}
	}
	return sets, err
}

// split holds out every fifth row.
func split(path string) (all, train, test *mixwell.Data, err error) {
	header, _, rows, err := readNumbers(path)
	if err != nil {
		return nil, nil, nil, err
	}
	var kept, heldOut [][]float64
	for i, row := range rows {
		if i%5 == 4 {
			heldOut = append(heldOut, row)
		} else {
			kept = append(kept, row)
		}
	}
	var errs [3]error
	all, errs[0] = mixwell.Open(path)
	train, errs[1] = mixwell.FromRows(kept, header...)
	test, errs[2] = mixwell.FromRows(heldOut, header...)
	return all, train, test, errors.Join(errs[:]...)
}
