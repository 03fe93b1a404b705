// Command mixwell clusters tables with a Bayesian Gaussian mixture.
package main

import (
	"os"

	"github.com/mixwell-go/mixwell/internal/cli"
)

func main() { os.Exit(cli.Main()) }
