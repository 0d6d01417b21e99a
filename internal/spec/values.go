package spec

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vkrun/vkrun/internal/source"
	"github.com/vkrun/vkrun/internal/target"
)

func anyText(text string) (string, error) { return text, nil }

// Symbol drops the @ of @name and of @module::@name.
func Symbol(text string) string {
	return strings.ReplaceAll(strings.TrimPrefix(text, "@"), "::@", "::")
}

func parseSymbol(text string) (string, error) { return Symbol(text), nil }

func parseSwitch(text string) (bool, error) {
	on, err := strconv.ParseBool(text)
	if err != nil {
		return false, errors.New("want true or false")
	}
	return on, nil
}

func count(least, most int) func(string) (int, error) {
	return func(text string) (int, error) {
		n, err := strconv.Atoi(text)
		if err != nil || n < least || n > most {
			return 0, fmt.Errorf("want a whole number from %d to %d", least, most)
		}
		return n, nil
	}
}

func parseTolerance(text string) (float64, error) {
	x, err := strconv.ParseFloat(text, 64)
	if err != nil || x < 0 || math.IsNaN(x) || math.IsInf(x, 0) {
		return 0, errors.New("want a number that is not negative, such as 1e-5")
	}
	return x, nil
}

func assignment(example string) func(string) (Assignment, error) {
	return func(text string) (Assignment, error) {
		arg, value, ok := strings.Cut(text, "=")
		if !ok || arg == "" || value == "" {
			return Assignment{}, fmt.Errorf("want an argument's position or name, = and a value, such as %s", example)
		}
		return Assignment{Arg: arg, Value: value}, nil
	}
}

// DefinesOf returns the -D flags for some values, in order of name.
func DefinesOf(values map[string]string) (defines []Assignment) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		defines = append(defines, Assignment{Arg: name, Value: values[name]})
	}
	return defines
}

func parseDefine(text string) (Assignment, error) {
	name, value, _ := strings.Cut(text, "=")
	return Assignment{Arg: name, Value: value}, new(source.Defines).Set(text)
}

func parsePath(text string, at Origin) (Assignment, error) {
	if text == "" {
		return Assignment{}, errors.New("want a file's name")
	}
	return Assignment{Value: text, Origin: at}, nil
}

func parsePrints(text string, at Origin) (prints []Assignment, _ error) {
	for _, arg := range splitList(text) {
		prints = append(prints, Assignment{Arg: arg, Origin: at})
	}
	return prints, nil
}

func formatPrints(prints []Assignment) (values []string) {
	for _, a := range prints {
		values = append(values, a.Arg+a.Value) // Value is set only in a template
	}
	return values
}

func parseSeed(text string) (uint64, error) {
	seed, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return 0, errors.New("want a whole number that is not negative")
	}
	return seed, nil
}

var checkModes = []string{CheckAuto: "auto", CheckFull: "full", CheckOff: "off"}

func (m CheckMode) String() string { return checkModes[m] }

func parseCheck(text string) (CheckMode, error) {
	mode := slices.Index(checkModes, text)
	if mode < 0 {
		return 0, errors.New("want auto, full or off")
	}
	return CheckMode(mode), nil
}

func parseID(text string) (Dims, error) {
	id, ok := parseTriple(text, 0)
	if !ok {
		return id, errors.New("want an invocation's global id, such as 17,0,0")
	}
	return id, nil
}

func parseTimeout(text string) (time.Duration, error) {
	timeout, err := time.ParseDuration(text)
	if err != nil {
		timeout, err = time.ParseDuration(text + "s")
	}
	if err != nil || timeout <= 0 {
		return 0, errors.New("want a time such as 30s or 5m")
	}
	return timeout, nil
}

func parseTarget(text string) (name string, err error) {
	if name = strings.ToLower(text); name == TargetDevice {
		return name, nil
	}
	if _, err = target.Named(name); err != nil {
		return name, fmt.Errorf("%w and %s", err, TargetDevice)
	}
	return name, nil
}

func checkCapabilities(names []string) error {
	t, err := target.Named(target.DefaultName)
	if err == nil {
		_, err = t.Without(names...)
	}
	return err
}

func parseIndexBits(text string) (int, error) {
	bits, _ := strconv.Atoi(text)
	if bits != 32 && bits != 64 {
		return 0, errors.New("want 32 or 64")
	}
	return bits, nil
}

func parseSubgroupSize(text string) (int, error) {
	n, err := count(1, 128)(text)
	if err != nil || n&(n-1) != 0 {
		return 0, errors.New("want a power of two from 1 to 128")
	}
	return n, nil
}

func parseCompiler(text string) (string, error) {
	if text == "" {
		return "", errors.New("want vkrun, mlir-opt or a program")
	}
	return text, nil
}
