package testrun

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/filecheck"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/lazy"
	"github.com/vkrun/vkrun/internal/source"
)

// runLines are what a file's RUN lines ask for.
type runLines struct {
	// runs has each distinct way in which they run the program.
	runs []invocation
	// checks are the FileCheck commands that read the program's output.
	checks []check
	// foreignChecks read something that vkrun does not produce, and otherChecks are
	// the exit status of another program, such as diff. Neither can be honoured.
	foreignChecks []check
	otherChecks   []*diag.Diagnostic
	// timed says that one names upstream's Vulkan runtime, which prints timings.
	timed bool
	// split says that one has -split-input-file.
	split bool
}

// An invocation is one way to run the program. The zero value is the file's own.
type invocation struct {
	// byVkrun says that the command is vkrun, which prints a kernel's report too.
	// flags are then its flags, joined as in a "// vkrun:" line.
	byVkrun bool
	flags   string
	// entry is the -e of upstream's runner.
	entry string
	// mustFail says that "not" stands before the command.
	mustFail bool
}

// A stream is what a command of a RUN line prints.
type stream struct {
	invocation
	withStderr bool
	// foreign says what it is, unless it is the program's output.
	foreign string
	// fromRunner says that a known runner printed it, so any later command filters it.
	fromRunner bool
}

// A check is a FileCheck command.
type check struct {
	filecheck.Options
	pos     diag.Pos
	input   stream
	negated bool
}

var (
	vulkanRunner = lazy.Regexp(`vulkan[-_](runtime|runner)`)
	fileCheck    = lazy.Regexp(`(?i)^%?filecheck(-[0-9]+)?(\.exe)?$`)
	runner       = lazy.Regexp(`runner(-[0-9]+)?$`)
	// Compilers and filters print something else than the program does.
	compilers = lazy.Regexp(`^%?(.*-)?(opt|translate|llc|clang|dis|objdump)(-[0-9]+)?$`)
	filters   = lazy.Regexp(`^%?(awk|cmp|count|cut|diff|echo|[ef]?grep|head|printf|rev|sed|sort|tac|tail|tr|uniq|wc|python[0-9.]*|perl)$`)
	// housekeeping prepares for other commands, and checks nothing.
	housekeeping = lazy.Regexp(`^(cat|cd|chmod|cp|echo|export|ln|mkdir|mv|printf|rm|tee|touch|true|:)$`)
	assignment   = lazy.Regexp(`^\w+=`)
	// hiddenFileCheck is a call inside a word, as in sh -c '...', or behind lit's %if.
	hiddenFileCheck = lazy.Regexp(`(^|[\s|(])FileCheck(-[0-9]+)?(\s|$)`)
	conditional     = lazy.Regexp(`%if\b.*%\}`)
	// litSubstitution is one whose value only lit knows.
	litSubstitution = lazy.Regexp(`%([tT]\b|[/:]|\{|\(line)`)
)

// runReader holds what one RUN line leaves for the next.
type runReader struct {
	runLines
	pos diag.Pos
	// files holds what commands have redirected to each.
	files map[string]stream
}

func readRunLines(statements []statement) (runLines, error) {
	reader, defined := &runReader{files: map[string]stream{}}, substitutions{}
	for _, s := range statements {
		if s.keyword != "RUN" {
			defined.define(s.text)
			continue
		}
		reader.pos = s.pos
		line, err := defined.expand(s.text)
		if err == nil {
			err = reader.readLine(line)
		}
		if err != nil {
			return runLines{}, diag.Errorf(s.pos, diag.Input, "cannot honour this RUN line: %w", err)
		}
	}
	return reader.runLines, nil
}

func (r *runReader) readLine(line string) error {
	r.timed = r.timed || vulkanRunner().MatchString(line)
	r.split = r.split || strings.Contains(line, "-split-input-file")
	if hiddenFileCheck().MatchString(conditional().FindString(line)) {
		return errors.New("FileCheck behind %if is not supported; use REQUIRES")
	}
	commands, err := parseShell(line)
	if err != nil {
		return err
	}
	checksBefore := len(r.checks)
	var piped stream
	for _, c := range commands {
		if c.stdin != "" {
			piped = r.file(c.stdin)
		}
		if piped, err = r.readCommand(c, piped); err != nil {
			return err
		}
		if piped.withStderr = piped.withStderr || c.withStderr; c.stdout != "" {
			r.files[c.stdout], piped = piped, stream{foreign: "a pipe whose output goes to " + c.stdout}
		}
		if c.then != "|" {
			piped = stream{}
		}
	}
	if len(r.checks) > checksBefore && slices.ContainsFunc(commands, func(c command) bool { return c.then == "||" }) {
		return errors.New("FileCheck with || is not supported; use XFAIL, or a pattern with both outcomes")
	}
	return nil
}

func (r *runReader) file(name string) stream {
	if s, written := r.files[name]; written {
		return s
	}
	return stream{foreign: "the file " + name}
}

// readCommand notes what a command asks for, and returns what it would print.
func (r *runReader) readCommand(c command, input stream) (stream, error) {
	words, negated := c.words, false
	for len(words) > 1 && (words[0] == "not" || words[0] == "--crash" || words[0] == "env" || assignment().MatchString(words[0])) {
		if strings.HasPrefix(words[0], "FILECHECK_OPTS=") {
			return stream{}, errors.New("FILECHECK_OPTS is not supported; give the flags to FileCheck")
		}
		negated, words = negated != (words[0] == "not"), words[1:]
	}
	name, args := path.Base(words[0]), words[1:]
	other := stream{foreign: "the output of " + name}
	switch {
	case fileCheck().MatchString(name):
		return other, r.readFileCheck(args, input, negated)
	case diag.NearMiss(name, []string{"FileCheck"}) != "":
		return other, fmt.Errorf("unknown command %q; did you mean FileCheck?", name)
	case slices.ContainsFunc(args, hiddenFileCheck().MatchString):
		return other, fmt.Errorf("FileCheck as an argument of %s is not supported; pipe to it", name)
	case endsInCheck(c, name, args, negated):
		r.otherChecks = append(r.otherChecks, diag.Errorf(r.pos, diag.Input, "this RUN line checks with %s, which vkrun does not run", name))
		return other, nil
	case name == "tee":
		for _, file := range args {
			r.files[file] = input
		}
		return input, nil
	case name == "cat" && len(args) == 0:
		return input, nil
	case name == "cat":
		return r.file(strings.Join(args, " ")), nil
	case strings.TrimPrefix(name, "%") == "vkrun":
		flags, runs := vkrunFlags(args, filepath.Base(r.pos.File.Name))
		if !runs {
			other.foreign += " " + args[0]
			return other, nil
		}
		return r.run(invocation{byVkrun: true, flags: flags, mustFail: negated}), nil
	case runner().MatchString(name):
		return r.run(invocation{entry: entryOf(args), mustFail: negated}), nil
	case compilers().MatchString(name) || filters().MatchString(name) || input.fromRunner:
		return other, nil
	}
	// Any other program is taken to be some runner.
	return stream{invocation: invocation{mustFail: negated}}, nil
}

// endsInCheck reports whether a command is there for its exit status, and vkrun cannot stand in for it.
func endsInCheck(c command, name string, args []string, negated bool) bool {
	switch {
	case c.then == "|" || c.stdout != "" && c.stdout != "/dev/null" || runner().MatchString(name):
		return false
	case strings.TrimPrefix(name, "%") == "vkrun":
		_, runs := vkrunFlags(args, "")
		return !runs && (negated || args[0] != "compile")
	}
	return negated || !compilers().MatchString(name) && !housekeeping().MatchString(name)
}

func (r *runReader) run(i invocation) stream {
	if !slices.Contains(r.runs, i) {
		r.runs = append(r.runs, i)
	}
	return stream{invocation: i, fromRunner: true}
}

// entryOf returns the function that the arguments of upstream's runner name.
func entryOf(args []string) string {
	entry := ""
	for i, arg := range args {
		if name, value, hasValue := strings.Cut(arg, "="); name == "-e" || name == "--e" {
			if entry = value; !hasValue && i+1 < len(args) {
				entry = args[i+1]
			}
		}
	}
	if entry == "main" || strings.Contains(entry, "%") {
		return ""
	}
	return entry
}

var subcommand = lazy.Regexp(`^[a-z]+$`)

// vkrunFlags returns the flags of a vkrun command, and whether it runs the file.
func vkrunFlags(args []string, file string) (flags string, runs bool) {
	if len(args) > 0 && args[0] == "run" {
		args = args[1:]
	} else if len(args) > 0 && subcommand().MatchString(args[0]) {
		return "", false
	}
	var words []string
	for _, arg := range args {
		switch {
		case arg == "-" || arg == "%s" || arg == file || strings.HasPrefix(arg, "%t"):
		case strings.HasPrefix(arg, "-shared-libs") || strings.HasPrefix(arg, "-entry-point-result"):
			words = append(words, "-"+arg)
		default:
			// Paths in a "// vkrun:" line start from the file's folder already.
			words = append(words, strings.NewReplacer("%S/", "", "%p/", "", "%%", "%").Replace(arg))
		}
	}
	return source.Join(words), true
}

func (r *runReader) readFileCheck(args []string, input stream, negated bool) error {
	command, err := filecheck.ParseCommand(args)
	if err != nil {
		return err
	}
	if command.CheckFile != "%s" {
		return fmt.Errorf("the check file %s is not supported; put the check lines in this file, and name it as %%s", command.CheckFile)
	}
	for _, values := range [][]string{command.Defines, command.ImplicitNot} {
		for i := range values {
			if values[i], err = r.substitute(values[i]); err != nil {
				return err
			}
		}
	}
	if command.InputFile != "" {
		input = r.file(command.InputFile)
		input.foreign = strings.Replace(input.foreign, "the file", "--input-file", 1)
	}
	c := check{command.Options, r.pos, input, negated}
	if input.foreign != "" {
		r.foreignChecks = append(r.foreignChecks, c)
		return nil
	}
	r.run(input.invocation)
	r.checks = append(r.checks, c)
	return nil
}

// substitute fills in lit's names for the file and its folder.
func (r *runReader) substitute(value string) (string, error) {
	if m := litSubstitution().FindString(strings.ReplaceAll(value, "%%", "")); m != "" {
		return "", fmt.Errorf("lit's substitution %s in FileCheck's %s is not supported; write the value out", m, value)
	}
	file := r.pos.File.Name
	dir := filepath.Dir(file)
	return strings.NewReplacer("%%", "%", "%s", file, "%S", dir, "%p", dir).Replace(value), nil
}
