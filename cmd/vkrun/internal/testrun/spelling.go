package testrun

import (
	"slices"
	"strings"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/lazy"
)

var (
	// firstWord splits a comment into its first word, a colon if there is one, and the rest.
	firstWord      = lazy.Regexp(`^//[/!]*[\s\pZ]*([A-Za-z][\w-]*)[\s\pZ]*([:;=：]?)\s*(.*)`)
	callsFileCheck = lazy.Regexp(`\|\s*FileCheck\b|\bFileCheck\s+%s`)
	expectationEnd = lazy.Regexp(`^(@\s*\S+\s*)?\{\{.*\}\}$`)
)

// checkKeyword refuses a comment that is a near miss of an annotation, since what it
// asks for would be lost. The word alone does not tell: prose can start with "Requires:".
func checkKeyword(comment located, line string) error {
	m := firstWord().FindStringSubmatch(comment.text)
	if m == nil {
		return nil
	}
	word, colon, rest, meant := m[1], m[2], m[3], ""
	switch keyword := diag.NearMiss(strings.TrimSuffix(word, "-ANY"), []string{"REQUIRES", "UNSUPPORTED", "XFAIL", "RUN"}); {
	case word == "vkrun" && colon == ":" && strings.HasPrefix(rest, "-") && !strings.HasPrefix(strings.TrimSpace(line), "//"):
		return diag.Errorf(comment.pos, diag.Input, `a "// vkrun:" comment is not read after code`).Hint("give it a line of its own")
	case expectationEnd().MatchString(rest):
		meant = diag.NearMiss(strings.TrimSuffix(word, "-re"), []string{"expected-error", "expected-warning", "expected-remark", "expected-note"})
	case keyword == "RUN":
		if (colon != "" || word == keyword) && callsFileCheck().MatchString(rest) {
			meant = "RUN:"
		}
	case keyword != "" && isCondition(word, colon, rest):
		meant = keyword + ":"
	}
	if meant == "" {
		return nil
	}
	return diag.Errorf(comment.pos, diag.Input, "%q is not an annotation; did you mean // %s?", strings.TrimSpace(strings.TrimSuffix(comment.text, rest)), meant).
		Hint("if this is only a comment, start it with another word")
}

// isCondition reports whether a comment whose first word is near a keyword goes on as
// a condition does: in capitals with a colon, or with a feature that is known.
func isCondition(word, colon, rest string) bool {
	capitals := word == strings.ToUpper(word)
	if colon == "" && !capitals || slices.Contains([]string{"fail", "supported"}, strings.ToLower(word)) {
		return false
	}
	conditions, err := parseConditions(rest, func(int) diag.Pos { return diag.Pos{} })
	known := func(name located) bool { return diag.NearMiss(name.text, knownFeatures()) != "" }
	return err == nil && (capitals && colon != "" ||
		slices.ContainsFunc(conditions, func(c condition) bool { return c.text == "*" || slices.ContainsFunc(c.names, known) }))
}

var (
	checkLike = lazy.Regexp(`^//+\s*([\w-]+?)(?:([- ])([A-Za-z]+))?(\s*):`)
	// colonless is a prefix in capitals that goes on without its colon.
	colonless     = lazy.Regexp(`^//+\s*([A-Z][A-Z0-9_-]*?)(-(?:NEXT|SAME|NOT|DAG|LABEL|EMPTY))?([;.=：]|\s+[^\sa-z:]|\s*$)`)
	checkSuffixes = []string{"NEXT", "SAME", "NOT", "DAG", "LABEL", "EMPTY"}
)

// misspeltChecks returns an error for each comment that is a near miss of a check line
// with one of the prefixes. FileCheck passes over those.
func misspeltChecks(comments []located, prefixes []string) (found []*diag.Diagnostic) {
	for _, comment := range comments {
		m := checkLike().FindStringSubmatch(comment.text)
		if bare := colonless().FindStringSubmatch(comment.text); m == nil && bare != nil && slices.Contains(prefixes, bare[1]) {
			found = append(found, diag.Errorf(comment.pos, diag.Input, "%q is not checked; did you mean %s:?", bare[1]+bare[2], bare[1]+bare[2]))
		}
		if m == nil || m[4] == "" && slices.Contains(prefixes, m[1]+m[2]+m[3]) {
			continue
		}
		written := m[1] + m[2] + m[3] + m[4] + ":"
		if m[2] != "-" && written != strings.ToUpper(written) {
			continue // prose, as in "Check: ..."
		}
		meant := m[1]
		if !slices.Contains(prefixes, meant) {
			// A longer word, such as CHECK2, is a prefix for another run.
			if meant = diag.NearMiss(meant, []string{"CHECK"}); len(m[1]) > len(meant) || !slices.Contains(prefixes, meant) {
				continue
			}
		}
		if m[3] != "" {
			suffix := diag.NearMiss(m[3], checkSuffixes)
			if suffix == "" {
				continue
			}
			meant += "-" + suffix
		}
		if meant += ":"; meant != written {
			found = append(found, diag.Errorf(comment.pos, diag.Input, "%q is not checked; did you mean %s?", written, meant))
		}
	}
	return found
}
