package source

import (
	"encoding/binary"
	"os"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/diag"
)

func encodeUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestDecodeTakesFilesAsSaved(t *testing.T) {
	const want = "// café\n\tmodule {}\n"
	crlf := strings.ReplaceAll(want, "\n", "\r\n")
	for name, data := range map[string]string{
		"plain":      want,
		"crlf":       crlf,
		"cr":         strings.ReplaceAll(want, "\n", "\r"),
		"mark":       "\ufeff" + want,
		"powershell": encodeUTF16("\ufeff"+crlf, binary.LittleEndian),
		"utf-16be":   encodeUTF16("\ufeff"+want, binary.BigEndian),
	} {
		got, err := Decode(name, []byte(data))
		require.NoError(t, err, name)
		assert.Equal(t, want, got, name)
	}
}

func TestDecodeKeepsLatin1Bytes(t *testing.T) {
	got, err := Decode("latin-1", []byte("// caf\xe9\r\nmodule {}\r\n"))
	require.NoError(t, err)
	assert.Equal(t, "// caf\xe9\nmodule {}\n", got)
}

func TestDecodeNamesBinaries(t *testing.T) {
	for data, want := range map[string]string{
		"\x93NUMPY\x01":                 "NumPy",
		"\xff\xfe\x00\x00/\x00\x00\x00": "UTF-32",
		"abc\x00def":                    "binary file",
		"/\x00/\x00":                    "UTF-16 without a byte-order mark",
	} {
		_, err := Decode("a b", []byte(data))
		assert.ErrorContains(t, err, want)
	}
}

func TestReadFileRefusals(t *testing.T) {
	dir := t.TempDir()
	_, err := ReadFile(dir)
	assert.ErrorContains(t, err, "is a folder")
	_, err = ReadFile(dir + "/absent")
	assert.ErrorIs(t, err, os.ErrNotExist)
	require.NoError(t, os.WriteFile(dir+"/big", nil, 0o600))
	require.NoError(t, os.Truncate(dir+"/big", MaxBytes+1))
	_, err = ReadFile(dir + "/big")
	assert.ErrorContains(t, err, "limit of 256 MiB")
}

func TestDirectivesVersion1(t *testing.T) {
	text, err := ReadFile("testdata/directives-v1.mlir")
	require.NoError(t, err)
	got, err := Directives(string(text))
	require.NoError(t, err)
	assert.Equal(t, []Directive{
		{2, 11, []string{"-D", "N=1000", "--small", "N=10", "--require", "N % 2 == 0"}},
		{3, 14, []string{"--grid", "${(N + 255) / 256}x1x1", "--arg", "in=@my data.npy"}},
	}, got)

	_, err = Directives("\n// vkrun/2: --grid 1")
	assert.EqualError(t, err, "2:13: this line has format version 2, and this vkrun reads version 1")
	_, err = Directives("// vkrun: --arg 'x")
	assert.ErrorContains(t, err, "never closed")
}

func defines(t testing.TB, assignments ...string) *Defines {
	var d Defines
	for _, a := range assignments {
		require.NoError(t, d.Set(a))
	}
	return &d
}

func TestEval(t *testing.T) {
	d := defines(t, "N=1000", "Z=0", "M=${N*2}", "T=f32", "A=${B}", "B=${A+1}")
	for expr, want := range map[string]int64{
		"(N+255)/256": 4, "1+2*3": 7, "1<<2+1": 8, "10-3-2": 5, "-7/2": -3, "-7%2": -1, "M": 2000, "010": 10,
		"0x10|1": 17, "N%4==0 && N>0": 1, "Z && N/Z": 0, "!Z || N/Z": 1, "Z ? N/Z : 5": 5, "1?2:0?3:4": 2,
		"min(N, 3, 9)": 3, "max(N,M)": 2000, "ceildiv(N,256)": 4, "ceildiv(-7,2)": -3, "log2(1025)": 10,
	} {
		got, err := d.Eval(expr)
		require.NoError(t, err, expr)
		assert.Equal(t, want, got, expr)
	}
	for expr, want := range map[string]string{
		"N/Z": "division by zero", "1<<63": "64 bits", "(1<<62)*2": "64 bits", "(1<<62)+(1<<62)": "64 bits",
		"Q+1": "Q is not defined", "T+1": "not an integer", "A": "in terms of itself", "(1": `expected ")"`,
		"1 2": "expected an operator", "": "expected a number", "sin(1)": "no function sin",
		strings.Repeat("(", 500): "nests",
	} {
		_, err := d.Eval(expr)
		assert.ErrorContains(t, err, want, expr)
	}
}

func TestExpand(t *testing.T) {
	d := defines(t, "N=8", "T=f32", "UNREAD=1")
	got, err := d.Expand("memref<${N/2}x${ T }> \"${x} // \" ${N} // ${N} ${HOME} ${\n${N}")
	require.NoError(t, err)
	assert.Equal(t, "memref<4xf32> \"${x} // \" 8 // 8 ${HOME} ${\n8", got)
	assert.True(t, d.Used("T"))
	assert.False(t, d.Used("UNREAD"))

	_, err = d.Expand("\n  x = ${M}")
	assert.Equal(t, &Error{2, 7, "M is not defined", diag.Textf("add %s", diag.Flag("-D", "M=VALUE"))}, err)
}

func TestValuesCannotGrowWithoutBound(t *testing.T) {
	d := defines(t, "a=xxxxxxxx")
	for c := 'b'; c <= 'z'; c++ {
		require.NoError(t, d.Set(string(c)+"="+strings.Repeat("${"+string(c-1)+"}", 4)))
	}
	_, err := d.Expand("${z}")
	assert.ErrorContains(t, err, "grows past the limit")
}

func TestRequire(t *testing.T) {
	d := defines(t, "N=10", "B=4")
	require.NoError(t, d.Require("N % 2 == 0"))
	assert.EqualError(t, d.Require("N % B == 0"), "this kernel requires N % B == 0, but N is 10 and B is 4")
}

func FuzzSource(f *testing.F) {
	f.Add("// vkrun: -D 'N=${1<<3}'\nmemref<${max(N,2)?-1:!0}xf32>")
	f.Add("\xff\xfea\x00\r\x00")
	f.Fuzz(func(t *testing.T, data string) {
		text, err := Decode("f", []byte(data))
		if err != nil {
			return
		}
		require.NotContains(t, text, "\r")
		require.NotContains(t, text, "\x00")
		var d Defines
		lines, _ := Directives(text)
		for _, line := range lines {
			again, err := Split(Join(line.Words))
			require.NoError(t, err)
			require.Equal(t, line.Words, again)
			for _, word := range line.Words {
				_ = d.Set(word)
			}
		}
		if expanded, err := d.Expand(text); err == nil {
			require.Equal(t, strings.Count(text, "\n"), strings.Count(expanded, "\n"))
		}
	})
}
