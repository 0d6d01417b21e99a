package workaround

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/target"
)

// preset is the set from which a Choice starts.
type preset uint8

const (
	auto preset = iota // those that the target's driver needs
	all                // every one that is safe for the target
	none
)

var presetNames = []string{auto: "auto", all: "all", none: "none"}

// Choice says which workarounds to apply. The zero value is auto. Choices compare
// with ==, and are marshalled as the text that ParseChoice takes.
type Choice struct {
	preset         preset
	added, removed Set
}

// ParseChoice reads auto, all, none, or a comma-separated list. A list may start with one
// of those three; NAME then adds a workaround and -NAME removes one. Otherwise it starts
// from none, or from auto if its first item is a removal.
func ParseChoice(text string) (Choice, error) {
	items := strings.Split(text, ",")
	for i, item := range items {
		items[i] = strings.TrimSpace(item)
	}
	var c Choice
	if i := slices.Index(presetNames, items[0]); i >= 0 {
		c.preset, items = preset(i), items[1:]
	} else if !strings.HasPrefix(items[0], "-") {
		c.preset = none
	}
	for _, item := range items {
		name, remove := strings.CutPrefix(item, "-")
		toggle, err := find(name)
		if err != nil {
			return Choice{}, err
		}
		if one := Of(toggle); remove {
			c.added, c.removed = c.added&^one, c.removed|one
		} else {
			c.added, c.removed = c.added|one, c.removed&^one
		}
	}
	return c, nil
}

func find(name string) (Toggle, error) {
	var names []string
	for _, t := range Toggles() {
		if t.String() == name {
			return t, nil
		}
		names = append(names, t.String())
	}
	if slices.Contains(presetNames, name) {
		return 0, fmt.Errorf("%q can only start a list of workarounds", name)
	}
	if near := diag.Closest(name, slices.Concat(presetNames, names)); near != "" {
		return 0, fmt.Errorf("unknown workaround %q; did you mean %q?", name, near)
	}
	return 0, fmt.Errorf("unknown workaround %q; use auto, all, none or a list of %s", name, strings.Join(names, ", "))
}

// String returns text from which ParseChoice gives c.
func (c Choice) String() string {
	var items []string
	if c.preset != none || c.added == 0 {
		items = append(items, presetNames[c.preset])
	}
	for _, t := range c.added.Toggles() {
		items = append(items, t.String())
	}
	for _, t := range c.removed.Toggles() {
		items = append(items, "-"+t.String())
	}
	return strings.Join(items, ",")
}

// MarshalText implements encoding.TextMarshaler.
func (c Choice) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (c *Choice) UnmarshalText(text []byte) (err error) {
	*c, err = ParseChoice(string(text))
	return err
}

// Without returns the choice with some workarounds removed.
func (c Choice) Without(some Set) Choice {
	return Choice{c.preset, c.added &^ some, c.removed | some}
}

// For returns the workarounds to apply for a target. Only one that was added by name
// can be unsafe there; see [Toggle.SafeFor].
func (c Choice) For(on *target.Target) Set {
	set := c.added
	for _, t := range Toggles() {
		if c.preset == auto && t.isDefault(on) || c.preset == all && t.SafeFor(on) {
			set |= Of(t)
		}
	}
	return set &^ c.removed
}
