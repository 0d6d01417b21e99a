package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/bits"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/vkrun/vkrun/internal/value"
)

// filler gives the i-th scalar of an array. It depends on i alone, so the work
// can be split in any way. A nil filler gives zeros.
type filler func(i uint64) uint64

// pollElements is how many elements are handled between two checks of a context.
const pollElements = 1 << 16

// run fills data with scalars of the given size, unless ctx ends first.
func (f filler) run(ctx context.Context, data []byte, size int) error {
	if f == nil {
		return nil
	}
	count := len(data) / size
	share := max(count/runtime.GOMAXPROCS(0)+1, pollElements)
	var workers errgroup.Group
	for first := 0; first < count; first += share {
		workers.Go(func() error {
			for from, end := first, min(first+share, count); from < end; from += pollElements {
				if err := ctx.Err(); err != nil {
					return err
				}
				for i := from; i < min(from+pollElements, end); i++ {
					value.Store(data[i*size:], size, f(uint64(i)))
				}
			}
			return nil
		})
	}
	return workers.Wait()
}

// parseFill reads a value that is not a file, and counts the numbers it lists.
func parseFill(elem *value.Type, text string, seed uint64) (f filler, listed int64, err error) {
	if wide := elem.Wide(); wide != nil {
		return parseWideFill(wide, text, seed)
	}
	scalar, _ := elem.Leaf()
	low, high, isRange := strings.Cut(text, "..")
	switch {
	case text == "":
		return nil, 0, errors.New("the value is empty")
	case text == "zeros":
		return nil, 0, nil
	case text == "ones":
		text = "1"
	case text == "iota":
		return counting(elem), 0, nil
	case generators[text] != nil:
		return generators[text](scalar, seed), 0, nil
	case strings.Contains(text, "|"):
		f, err = parseChoices(scalar, text, seed)
		return f, 0, err
	case strings.HasSuffix(text, ".npy"):
		return nil, 0, fmt.Errorf("a file needs @ in front: @%s", text)
	case isRange:
		f, err = parseRange(scalar, low, high, seed)
		return f, 0, err
	}
	var list []uint64
	for item := range strings.SplitSeq(strings.Trim(text, "[]"), ",") {
		parts, err := parseItem(elem, strings.TrimSpace(item))
		if err != nil && item == text && !looksLikeNumber(text) {
			return nil, 0, fmt.Errorf("%q is none of @FILE.npy, zeros, ones, iota, random, LOW..HIGH, a number or a list; other random values are %s",
				text, strings.Join(slices.DeleteFunc(slices.Sorted(maps.Keys(generators)), func(name string) bool { return name == "random" }), ", "))
		} else if err != nil {
			return nil, 0, err
		}
		list = append(list, parts...)
		listed++
	}
	if len(list) == 1 {
		return func(uint64) uint64 { return list[0] }, listed, nil
	}
	return func(i uint64) uint64 { return list[i%uint64(len(list))] }, listed, nil
}

func looksLikeNumber(text string) bool {
	return strings.ContainsAny(text, "0123456789") || slices.Contains([]string{"true", "false", "nan", "inf"}, strings.ToLower(strings.TrimLeft(text, "+-")))
}

// parseItem reads one number of a list; a complex one is written 1+2i.
func parseItem(elem *value.Type, text string) ([]uint64, error) {
	scalar, _ := elem.Leaf()
	if elem.Kind != value.KindComplex {
		word, err := ParseScalar(scalar, text)
		return []uint64{word}, err
	}
	x, y, ok := parseComplex(text)
	if !ok {
		return nil, fmt.Errorf("%q is not a complex number such as 1+2i", text)
	}
	re, reErr := ParseScalar(scalar, FormatFloat(x))
	im, imErr := ParseScalar(scalar, FormatFloat(y))
	return []uint64{re, im}, cmp.Or(reErr, imErr)
}

func counting(elem *value.Type) filler {
	scalar, _ := elem.Leaf()
	if elem.Kind == value.KindComplex {
		return func(i uint64) uint64 { return scalar.FromNumber(float64(i / 2 * (1 - i%2))) }
	}
	return func(i uint64) uint64 { return nearest(scalar, float64(i)) }
}

// SeedFor derives the seed of one argument from --seed, so that arguments differ
// and each keeps its values whatever the others are.
func SeedFor(seed uint64, position int) uint64 { return Random(Random(seed, 0), uint64(position)) }

// Random returns the i-th number of the SplitMix64 sequence of a seed.
func Random(seed, i uint64) uint64 {
	z := seed + (i+1)*0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

func parseRange(t *value.Type, lowText, highText string, seed uint64) (filler, error) {
	low, err := ParseScalar(t, lowText)
	if err != nil {
		return nil, err
	}
	high, err := ParseScalar(t, highText)
	if err != nil {
		return nil, err
	}
	if t.IsFloat() {
		if width := t.Number(high) - t.Number(low); width > 0 && !math.IsInf(width, 0) {
			return randomFloats(t, t.Number(low), t.Number(high), seed), nil
		}
	} else if order(lowText, low, t) <= order(highText, high, t) {
		return randomIntegers(t, low, high, seed), nil
	}
	return nil, fmt.Errorf("%s..%s is not a finite range from a lower to a higher number", lowText, highText)
}

// order is the value that was written, since 200 and -56 are the same i8.
func order(text string, word uint64, t *value.Type) float64 {
	if strings.HasPrefix(text, "-") {
		return float64(int64(word))
	}
	return float64(value.ZeroExtend(word, t.Width()))
}

// randomIntegers includes both ends.
func randomIntegers(t *value.Type, low, high, seed uint64) filler {
	choices := value.ZeroExtend(high-low, t.Width()) + 1
	return func(i uint64) uint64 {
		step := Random(seed, i)
		if choices != 0 {
			step, _ = bits.Mul64(step, choices)
		}
		return t.Normalize(low + step)
	}
}

// randomFloats leaves out the high end, even after rounding.
func randomFloats(t *value.Type, low, high float64, seed uint64) filler {
	width := high - low
	// The conversion keeps a multiply and an add from being fused on some processors.
	at := func(fraction float64) float64 { return low + float64(width*fraction) }
	if t.Bits < 32 {
		const choiceBits = 12
		var choices [1 << choiceBits]uint32
		for i := range choices {
			choice := nearest(t, at(float64(i)/(1<<choiceBits)))
			if t.Number(choice) >= high && i > 0 {
				choice = uint64(choices[i-1])
			}
			choices[i] = uint32(choice)
		}
		return func(i uint64) uint64 { return uint64(choices[Random(seed, i)>>(64-choiceBits)]) }
	}
	return func(i uint64) uint64 {
		x := at(float64(int64(Random(seed, i)>>11)) / (1 << 53))
		if t.Bits == 32 {
			x = float64(float32(x))
		}
		if x >= high {
			x = low
		}
		if t.Bits == 32 {
			return uint64(math.Float32bits(float32(x)))
		}
		return math.Float64bits(x)
	}
}
