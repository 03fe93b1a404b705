package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
)

func (a *app) drawsCommand() *cobra.Command {
	var folder string
	command := &cobra.Command{
		Use:   "draws MODEL -o DIR",
		Short: "Export a model's draws as Stan CSV files",
		Long: `Write chain-1.csv, chain-2.csv and so on, which ArviZ and R's posterior package read.
As in Stan, indices count from 1: mean.1.2 is cluster 0's mean in the second column.`,
		Example: "  mixwell draws data.model -o draws",
		Args:    arguments(1, 1),
		RunE: running(func(ctx context.Context, args []string) error {
			if folder == "-" || folder == "" {
				return usage("draws writes a file for each chain; give -o a folder")
			}
			model, err := a.load(args[0])
			if err != nil {
				return err
			}
			path := func(chain int) string { return filepath.Join(folder, fmt.Sprintf("chain-%d.csv", chain+1)) }
			if _, err := os.Stat(path(model.Chains())); err == nil {
				return fmt.Errorf("%s is from a model with more chains, and would be mistaken for this one's; remove it, or name another folder", path(model.Chains()))
			}
			if err := os.MkdirAll(folder, 0o777); err != nil {
				return err
			}
			for chain := range model.Chains() {
				if err := checkOutputs(args, path(chain)); err != nil {
					return err
				}
				if err := a.write(ctx, path(chain), func(w io.Writer) error { return model.WriteDraws(w, chain) }); err != nil {
					return err
				}
			}
			return nil
		}),
	}
	command.Flags().StringVarP(&folder, "output", "o", "", "write into this `folder`")
	require(command, "output")
	return command
}
