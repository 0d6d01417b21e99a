package mlir

import "strings"

// A transform script says how to compile the program beside it, and is no part of that program. The parser leaves it out.

// skipTransform skips an op of the transform dialect, if one is next in a module, and reports whether it did.
// Each such op has a syntax of its own, so its end is taken to be where the next op, alias or closing brace begins.
func (p *parser) skipTransform() bool {
	if !strings.HasPrefix(strings.TrimPrefix(p.text[p.off:], `"`), "transform.") {
		return false
	}
	start := p.off
	p.wordOrString("an op")
	for !p.atEnd() && !p.at("}") && !p.atItem() {
		switch c := p.peek(); {
		case c == '"':
			p.stringLiteral()
		case strings.IndexByte("(<[{", c) >= 0:
			p.skipBrackets()
		case c == '@':
			p.symbolName()
		default:
			p.moveTo(p.span(p.off+1, func(next byte) bool { return isIdentChar(next) && (isIdentChar(c) || c == '!' || c == '#') }))
		}
	}
	p.transforms = append(p.transforms, strings.TrimSpace(p.text[start:p.off]))
	return true
}

// skipTransformType skips a type that only a script can use, if one is next, and reports whether it did.
func (p *parser) skipTransformType() bool {
	if rest := p.text[p.off:]; !strings.HasPrefix(rest, "!transform.") && !strings.HasPrefix(rest, "!pdl.") {
		return false
	}
	if p.sigilName('!', "a type"); p.at("<") {
		p.skipBrackets()
	}
	return true
}

// atItem reports whether what is next can only begin an item of a module or of the file.
func (p *parser) atItem() bool {
	if c := p.peek(); c == '#' || c == '!' {
		return strings.HasPrefix(strings.TrimLeft(p.text[p.span(p.off+1, isSuffixChar):], " \t"), "=")
	}
	return p.at("{-#") || p.at(`"`) || p.at("module") || strings.Contains(p.peekWord(), ".")
}

// heldOnlyTransforms reports whether op is a module of transform scripts, with nothing else in it.
func heldOnlyTransforms(op *Op) bool {
	return op.Code == BuiltinModule && op.HasAttr("transform.with_named_sequence") && len(op.Regions) == 1 && len(op.Regions[0].Blocks) == 1 && len(op.Body().Ops) == 0
}
