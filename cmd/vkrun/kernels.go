package main

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/report"
	"github.com/vkrun/vkrun/internal/diag"
)

func newKernelsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "kernels [NAME]",
		Short: "List the kernel library, or print one kernel's source",
		Example: `  vkrun kernels
  vkrun kernels saxpy > mine.mlir`,
		Args: cobra.MaximumNArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return libraryNames(), cobra.ShellCompDirectiveNoFileComp
		},
	}
	asJSON := cmd.Flags().Bool("json", false, "print the list as one JSON object")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return listKernels(cmd, *asJSON)
		}
		src, ok := librarySource(strings.TrimSuffix(args[0], ".mlir"))
		if !ok {
			return diag.Errorf(diag.Pos{}, diag.Input, "the library has no kernel %q", args[0]).Hint("it has %s", strings.Join(libraryNames(), ", "))
		}
		fmt.Fprint(cmd.OutOrStdout(), src.Text)
		return nil
	}
	return cmd
}

func listKernels(cmd *cobra.Command, asJSON bool) error {
	type kernel struct {
		Name    string `json:"name"`
		Summary string `json:"summary"`
	}
	var list []kernel
	for _, name := range libraryNames() {
		src, _ := librarySource(name)
		first, _, _ := strings.Cut(src.Text, "\n")
		list = append(list, kernel{name, strings.TrimPrefix(first, "// ")})
	}
	if asJSON {
		return report.WriteJSON(cmd.OutOrStdout(), map[string]any{"schema": report.Schema, "kernels": list})
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	for _, k := range list {
		fmt.Fprintf(table, "%s\t%s\n", k.Name, k.Summary)
	}
	return table.Flush()
}
