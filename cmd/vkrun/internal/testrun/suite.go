// Package testrun runs MLIR files as a regression suite, in worker processes, and
// writes and merges the reports.
package testrun

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Find returns the paths of a suite's tests in order: the files that are named, and
// the .mlir files below the folders, whose path matches filter.
// Hidden folders and, as for lit, those called Inputs hold no tests.
func Find(paths []string, filter *regexp.Regexp) ([]string, error) {
	var tests []string
	for _, root := range paths {
		info, err := os.Stat(root)
		if err != nil {
			return nil, err
		}
		if !info.IsDir() {
			tests = append(tests, filepath.Clean(root))
			continue
		}
		// The separator makes the walk follow a root that is a symbolic link.
		root += string(filepath.Separator)
		err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil || path == root:
				return err
			case entry.IsDir() && (entry.Name() == "Inputs" || strings.HasPrefix(entry.Name(), ".")):
				return fs.SkipDir
			case !entry.IsDir() && strings.EqualFold(filepath.Ext(path), ".mlir") && !strings.HasPrefix(entry.Name(), "."):
				tests = append(tests, path)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	slices.Sort(tests)
	tests = slices.Compact(tests)
	found := len(tests)
	if found == 0 {
		return nil, fmt.Errorf("no tests: there is no .mlir file in %s", strings.Join(paths, ", "))
	}
	tests = slices.DeleteFunc(tests, func(path string) bool { return !filter.MatchString(filepath.ToSlash(path)) })
	if len(tests) == 0 {
		return nil, fmt.Errorf("no tests: --filter %s matches none of the %d files", filter, found)
	}
	return tests, nil
}

// fingerprint identifies a list of tests wherever its machine has put it: it leaves
// out the folders that all have in common.
func fingerprint(tests []string) string {
	first, last := filepath.ToSlash(tests[0]), filepath.ToSlash(tests[len(tests)-1])
	common := 0
	for i := 0; i < min(len(first), len(last)) && first[i] == last[i]; i++ {
		if first[i] == '/' {
			common = i + 1
		}
	}
	hash := sha256.New()
	for _, test := range tests {
		fmt.Fprintf(hash, "%s\x00", filepath.ToSlash(test)[common:])
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}
