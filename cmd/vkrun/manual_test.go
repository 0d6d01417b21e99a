package main

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/testenv"
)

func readProjectFile(t *testing.T, name string) string {
	text, err := fs.ReadFile(os.DirFS(testenv.Root()), name)
	require.NoError(t, err)
	return string(text)
}

// projectFiles returns the text of the files below these paths that have one of the suffixes, by name.
func projectFiles(t *testing.T, roots []string, suffixes ...string) map[string]string {
	files := map[string]string{}
	for _, root := range roots {
		require.NoError(t, fs.WalkDir(os.DirFS(testenv.Root()), root, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() && slices.Contains(suffixes, path.Ext(name)) {
				files[name] = readProjectFile(t, name)
			}
			return err
		}))
	}
	return files
}

func manualPages(t *testing.T) map[string]string {
	return projectFiles(t, []string{"README.md", "docs"}, ".md")
}

// A manual that is too long is not read. Words count as for wc -w, apart from the tables of generated pages.
func TestTheManualIsShort(t *testing.T) {
	words := 0
	for _, page := range manualPages(t) {
		generated := strings.HasPrefix(page, "<!-- Generated")
		for line := range strings.Lines(page) {
			if !generated || !strings.HasPrefix(line, "|") {
				words += len(strings.Fields(line))
			}
		}
	}
	t.Log(words, "words")
	assert.LessOrEqual(t, words, 20_000)
}

var (
	fencedBlock  = regexp.MustCompile("(?ms)^```.*?^```")
	markdownLink = regexp.MustCompile(`\]\(([^):]+)\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation  = regexp.MustCompile(`\]\(.*?\)|[^\pL\pN _-]`)
)

// anchors returns the names that GitHub gives a page's headings.
func anchors(page string) (names []string) {
	for _, match := range heading.FindAllStringSubmatch(fencedBlock.ReplaceAllString(page, ""), -1) {
		names = append(names, strings.ReplaceAll(strings.ToLower(punctuation.ReplaceAllString(match[1], "")), " ", "-"))
	}
	return names
}

func checkTarget(t *testing.T, from, file, anchor string) {
	_, err := fs.Stat(os.DirFS(testenv.Root()), file)
	if assert.NoError(t, err, "%s names it", from) && anchor != "" {
		assert.Contains(t, anchors(readProjectFile(t, file)), anchor, "%s links to it in %s", from, file)
	}
}

func TestTheManualsLinks(t *testing.T) {
	pages := manualPages(t)
	unlisted := maps.Clone(pages)
	delete(unlisted, "README.md")
	pages["CHANGELOG.md"] = readProjectFile(t, "CHANGELOG.md")
	for name, page := range pages {
		for _, match := range markdownLink.FindAllStringSubmatch(fencedBlock.ReplaceAllString(page, ""), -1) {
			file, anchor, _ := strings.Cut(match[1], "#")
			if file == "" {
				file = path.Base(name)
			}
			file = path.Join(path.Dir(name), file)
			checkTarget(t, name, file, anchor)
			if name == "docs/README.md" || file == "docs/README.md" {
				delete(unlisted, file)
			}
		}
	}
	assert.Empty(t, slices.Sorted(maps.Keys(unlisted)), "the index lacks these pages")
}

// Messages, comments, generators and scripts name pages by their path from the root.
func TestPagesThatTheCodeNames(t *testing.T) {
	roots := []string{".ci", "Makefile", "benchmarks", "cmd", "compiler", "examples", "internal", "kernels", "python", "runtime", "scripts", "testdata", "vkhost"}
	page := regexp.MustCompile(`\b(docs/[\w/-]+\.md)(?:#([\w-]+))?`)
	for name, text := range projectFiles(t, roots, "", ".go", ".c", ".py", ".sh", ".toml", ".in", ".mlir", ".txtar", ".yml") {
		if !strings.Contains(text, "docs/") {
			continue
		}
		for _, match := range page.FindAllStringSubmatch(text, -1) {
			checkTarget(t, name, match[1], match[2])
		}
	}
}
