package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/mixwell-go/mixwell/internal/spark"
)

func (a *app) workerCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "worker",
		Short:  "Run one task of --engine spark; Spark's executors call this",
		Hidden: true,
		Args:   arguments(0, 0),
		RunE:   running(func(ctx context.Context, _ []string) error { return spark.Work(ctx, a.stdin, a.stdout) }),
	}
}
