package mlir

import (
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"github.com/vkrun/vkrun/internal/diag"
)

// A dense_resource<name> has its elements in a blob at the end of the file, between {-# and #-}.
// It becomes an ordinary DenseAttr, which is filled in once the whole file has been read.

// resources holds the blobs of a file, and the attributes that wait for them.
type resources struct {
	blobs map[string]blob
	uses  []resourceUse
}

// blob is "0x", four bytes of alignment, and the elements.
type blob struct {
	pos  diag.Pos
	text string
}

type resourceUse struct {
	pos   diag.Pos
	name  string
	dense *DenseAttr
}

var elidedHint = diag.Textf("print the IR again without %s and %s",
	diag.ToolFlags("--mlir-elide-elementsattrs-if-larger"), diag.ToolFlags("--mlir-elide-resource-strings-if-larger"))

// resourceName reads dense_resource<name>.
func (p *parser) resourceName() string {
	pos := p.pos()
	p.expect("dense_resource")
	p.expect("<")
	name := p.wordOrString("a resource's name")
	p.expect(">")
	if name == "__elided__" || name == "" {
		panic(inputError(pos, "the elements of this constant were elided when the IR was printed").Hint("%s", elidedHint))
	}
	return name
}

// fileMetadata reads {-# ... #-}, and keeps the blobs of the builtin dialect.
func (p *parser) fileMetadata() {
	p.list("{-#", "#-}", func() {
		section := p.word("dialect_resources or external_resources")
		p.expect(":")
		p.list("{", "}", func() {
			p.startItem()
			owner := p.wordOrString("a dialect's name")
			p.expect(":")
			if section == "dialect_resources" && owner == "builtin" {
				p.list("{", "}", p.blob)
			} else {
				p.skipBrackets()
			}
		})
	})
}

func (p *parser) blob() {
	pos, name := p.pos(), p.wordOrString("a resource's name")
	if _, defined := p.blobs[name]; defined {
		panic(inputError(pos, "the resource %q is defined twice", name))
	}
	p.expect(":")
	if p.blobs == nil {
		p.blobs = map[string]blob{}
	}
	p.blobs[name] = blob{p.pos(), p.stringLiteral()}
}

// resolveResources gives each dense_resource its elements.
func (p *parser) resolveResources() {
	type key struct {
		name string
		t    *Type
	}
	decoded := map[key][]uint64{}
	for _, use := range p.uses {
		stopIfDone(p.ctx, use.pos)
		k := key{use.name, use.dense.Type}
		if decoded[k] == nil {
			decoded[k] = p.resourceElements(use)
		}
		use.dense.Bits = decoded[k]
	}
}

func (p *parser) resourceElements(use resourceUse) []uint64 {
	b, defined := p.blobs[use.name]
	if !defined {
		missing := inputError(use.pos, "the file has no data for the resource %q", use.name).Hint("keep the {-# ... #-} at its end, or %s", elidedHint)
		panic(suggest(missing, "", use.name, slices.Sorted(maps.Keys(p.blobs))))
	}
	const alignmentBytes = 4
	digits, found := strings.CutPrefix(b.text, "0x")
	data, err := hex.DecodeString(digits)
	if !found || err != nil || len(data) < alignmentBytes {
		panic(inputError(b.pos, `a resource must be "0x" and pairs of hexadecimal digits, which start with four bytes of alignment`))
	}
	data = data[alignmentBytes:]
	t := use.dense.Type
	if want := t.NumElements() * int64(rawSize(t.Elem)); int64(len(data)) != want {
		panic(inputError(use.pos, "the resource %q holds %d bytes, but %s needs %d", use.name, len(data), t, want).Note(b.pos, "it is defined here"))
	}
	return decodeRaw(use.pos, data, t.Elem)
}
