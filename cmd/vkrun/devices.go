package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/report"
	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/exec"
	"github.com/vkrun/vkrun/internal/target"
)

func newDevicesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "devices",
		Short: "List what --device can name, and say why a device is missing",
		Long: `List what --device can name, and say why a device is missing.

--self-test runs built-in kernels on one device instead, and writes a report with no path or name of yours.
For each failure it has the kernel, the blame, and the workarounds that mend it.
The exit status is 1 if a kernel failed, and 4 if none passed or time ran out.`,
		Example: `  vkrun devices --verbose
  vkrun devices --self-test --device 1`,
		Args: cobra.NoArgs,
	}
	verbose := cmd.Flags().BoolP("verbose", "v", false, "list each device's capabilities and matrix shapes")
	asJSON := cmd.Flags().Bool("json", false, "print one JSON object and nothing else")
	testsItself := cmd.Flags().Bool("self-test", false, "test a device for under a minute, and write a report to attach to a bug")
	var selfTest selfTestCommand
	selfTest.addFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *testsItself {
			return selfTest.run(cmd, *asJSON)
		}
		if err := refuseFlags(cmd, selfTestFlags, "the list of devices, only to --self-test"); err != nil {
			return err
		}
		infos, hints, err := exec.List(cmd.Context())
		if *asJSON {
			return printDevicesJSON(cmd.OutOrStdout(), infos, hints, err)
		}
		for _, info := range infos {
			printDevice(cmd.OutOrStdout(), info, *verbose)
		}
		for _, hint := range hints {
			fmt.Fprintln(cmd.ErrOrStderr(), "note:", diag.Visible(hint))
		}
		return err
	}
	return cmd
}

func printDevice(w io.Writer, info device.Info, verbose bool) {
	row := func(label, text string) { fmt.Fprint(w, diag.Visible(fmt.Sprintf("%-9s %s\n", label, text))) }
	row(info.Selector, report.DeviceName(info))
	t := info.Target
	switch {
	case info.API == device.Reference:
		return
	case t == nil:
		row("", "takes no SPIR-V, so vkrun cannot use it")
		return
	}
	row("", fmt.Sprintf("driver %s, SPIR-V %s", info.Driver, t.Version))
	limits := fmt.Sprintf("workgroups of %d with %s, buffers of %s", t.Limits.Invocations,
		diag.FormatBytes(int64(t.Limits.SharedBytes)), diag.FormatBytes(info.BindingBytes))
	if t.Subgroup.Size != 0 {
		limits += fmt.Sprintf(", subgroups of %d", t.Subgroup.Size)
	}
	if t.Has(target.CooperativeMatrixKHR) {
		limits += ", cooperative matrices"
	}
	row("", limits)
	if !verbose {
		return
	}
	row("", "capabilities "+strings.Join(capabilityNames(t), " "))
	for _, m := range t.Matrices {
		row("", fmt.Sprintf("matrices %dx%dx%d: %s * %s + %s = %s", m.M, m.N, m.K, m.A, m.B, m.C, m.Result))
	}
}

func capabilityNames(t *target.Target) []string {
	var names []string
	for _, c := range t.Capabilities() {
		names = append(names, string(c))
	}
	return names
}

func printDevicesJSON(w io.Writer, infos []device.Info, hints []string, missing error) error {
	type entry struct {
		Selector     string   `json:"selector"`
		Name         string   `json:"name"`
		API          string   `json:"api"`
		Version      string   `json:"version,omitempty"`
		Driver       string   `json:"driver,omitempty"`
		Kind         string   `json:"kind"`
		SubgroupSize int      `json:"subgroup_size,omitempty"`
		Capabilities []string `json:"capabilities,omitempty"`
	}
	out := struct {
		Schema  int      `json:"schema"`
		Devices []entry  `json:"devices"`
		Notes   []string `json:"notes,omitempty"`
		Error   string   `json:"error,omitempty"`
	}{Schema: report.Schema, Notes: hints}
	for _, info := range infos {
		e := entry{Selector: info.Selector, Name: info.Name, API: info.API, Version: info.Version, Driver: info.Driver, Kind: info.Kind}
		if info.Target != nil {
			e.SubgroupSize, e.Capabilities = info.Target.Subgroup.Size, capabilityNames(info.Target)
		}
		out.Devices = append(out.Devices, e)
	}
	if missing != nil {
		out.Error = missing.Error()
	}
	if err := report.WriteJSON(w, out); err != nil || missing == nil {
		return err
	}
	return exitStatus(diag.Device.ExitCode())
}
