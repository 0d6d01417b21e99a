// Package testdata embeds the test kernels that vkrun devices --self-test runs. It is no part of the Go API.
package testdata

import "embed"

// Kernels holds the folders kernels and regressions.
//
//go:embed kernels regressions
var Kernels embed.FS
