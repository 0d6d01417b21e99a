package profile

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/interp/machine"
)

const (
	// leastWaste is the share of a program's cost that one kind of waste, in one memory, has to reach to be worth a word.
	leastWaste = 0.1
	// leastPart is the share of that waste which one of its places has to have.
	leastPart = 0.01
	// narrowBytes is the width below which the lanes of a request fill less than a line of the cache.
	narrowBytes = 4
	// widestVector is the most bytes that a lane moves in one request.
	widestVector = 16
	// largestStruct is the stride in bytes up to which lanes are likelier to take a field of a structure than a column of a matrix.
	largestStruct = 64
)

// advise fills the report's Advice.
func (r *Report) advise() {
	var all []*Advice // with the wasted cost as their share, so far
	// In a stencil, what one load takes in excess is mostly what the next one needs, and any cache keeps that.
	type memory struct{ kernel, name string }
	surplus := map[memory]int64{}
	for _, a := range r.Accesses {
		if a.isNearlyCoalescedLoad() {
			surplus[memory{a.Kernel, a.Memory}] += a.Transactions - a.Ideal - a.reloaded
		}
	}
	for _, a := range r.Accesses {
		excess := a.Transactions - a.Ideal
		if a.isNearlyCoalescedLoad() {
			excess = min(excess, max(surplus[memory{a.Kernel, a.Memory}], 0))
		}
		all = append(all, r.Model.adviseOn(a, excess)...)
	}
	for _, b := range r.Branches {
		all = append(all, &Advice{
			Place: b.Place, Kind: "divergence", Share: b.idle,
			Cause: "divergent branch", Cure: "group the work so that the lanes of a subgroup go the same way, and as often",
			Evidence: fmt.Sprintf("the lanes part in %s of %s subgroups that come here", count(b.Divergent), count(b.Executed)),
		})
	}
	for _, k := range r.Kernels {
		cure := fmt.Sprintf("make the block a multiple of %d", k.SubgroupSize)
		if k.isMLIR {
			cure += r.words.Sprintf(", which %s does where it can", diag.Flag("-O2"))
		}
		all = append(all, &Advice{
			Place: k.place(k.pos), Kind: "partial-subgroup", Share: k.unfilled,
			Cause:    fmt.Sprintf("a workgroup of %d does not fill its subgroups of %d", k.Block.Count(), k.SubgroupSize),
			Cure:     cure,
			Evidence: percent(k.Active) + " of the lanes are at work",
		})
	}
	all = withoutRepeats(all)
	type group struct{ kernel, kind, memory string }
	wasted, total := map[group]float64{}, r.total().Cost
	for _, a := range all {
		a.Share = ratio(a.Share, total)
		wasted[group{a.Kernel, a.Kind, a.memory}] += a.Share
	}
	r.Advice = slices.DeleteFunc(append([]*Advice{}, all...), func(a *Advice) bool {
		sum := wasted[group{a.Kernel, a.Kind, a.memory}]
		return sum < leastWaste || a.Share < leastPart*sum
	})
	slices.SortStableFunc(r.Advice, func(a, b *Advice) int { return cmp.Compare(b.Share, a.Share) })
}

// withoutRepeats joins advice that reads the same, as that for the fields of a structure does.
func withoutRepeats(all []*Advice) (list []*Advice) {
	seen := map[Advice]*Advice{}
	for _, a := range all {
		words := *a
		if words.Share = 0; seen[words] != nil {
			seen[words].Share += a.Share
		} else {
			seen[words], list = a, append(list, a)
		}
	}
	return list
}

// isNearlyCoalescedLoad reports whether an access loads at most every other element of a buffer in vain, at any alignment.
func (a *Access) isNearlyCoalescedLoad() bool {
	return a.Kind == "load" && a.Space == buffer && a.Transactions <= 2*a.Ideal+a.Requests
}

// adviseOn returns the ways in which an access wastes anything. Of its transactions, so many are in excess.
func (m Model) adviseOn(a *Access, excess int64) (list []*Advice) {
	add := func(kind string, waste float64, evidence, cause, cure string) {
		list = append(list, &Advice{Place: a.Place, Kind: kind, Cause: a.Memory + ": " + cause, Cure: cure, Evidence: evidence, Share: waste, memory: a.Memory})
	}
	weight, width := m.transactionCost(a.Space), int64(a.worst.Width)
	stride, regular := strideOf(a.worst)
	switch waste := weight * float64(excess); {
	case waste == 0:
	case a.Space == workgroup:
		cure := "pad its rows by one element"
		switch word := max(width, machine.BankBytes); {
		case regular && stride > width && stride <= 4*word:
			cure = "have neighbouring lanes take neighbouring elements"
		case !regular && isScattered(a.worst):
			cure = "order the data or the work so that a subgroup's elements lie in different banks"
		case width != machine.BankBytes:
			cure = fmt.Sprintf("pad its rows by %d bytes", word)
		}
		add("bank-conflict", waste, a.perRequest(), number(ratio(a.Transactions, a.Ideal))+"-way bank conflict", cure)
	case (a.worst.Transactions-1)*int64(m.SectorBytes) < int64(len(a.worst.Lanes))*width:
		// Its lanes share elements, and take no more sectors than if each had the next one.
	case m.sectorsIfAligned(a.worst) == a.worst.Ideal:
		add("misaligned", waste, a.perRequest(), fmt.Sprintf("misaligned %s, which starts %d bytes into a sector", a.Kind, slices.Min(a.worst.Addresses)%int64(m.SectorBytes)),
			fmt.Sprintf("start each subgroup's part, and each row, at a multiple of %d bytes", m.SectorBytes))
	case keepsPlaces(a.worst):
	case regular && stride == a.vectorBytes && width < stride && stride <= widestVector && stride&(stride-1) == 0:
		add("uncoalesced", waste, a.perRequest(), fmt.Sprintf("uncoalesced %s, whose vector moves %s at a time", a.Kind, plural(width, "byte")),
			fmt.Sprintf("make rows and offsets multiples of %d bytes, and use no mask; else give each lane one element", stride))
	case regular && max(stride, -stride) > width:
		cure := "have neighbouring lanes take neighbouring elements, or go through workgroup memory"
		if max(stride, -stride) <= largestStruct {
			cure = "if these are fields of a lane's element, move them as one vector or keep each in an array of its own; else have neighbouring lanes take neighbouring elements"
		}
		add("uncoalesced", waste, a.perRequest(), fmt.Sprintf("uncoalesced %s, with lanes %d bytes apart", a.Kind, max(stride, -stride)), cure)
	default:
		add("uncoalesced", waste, a.perRequest(), fmt.Sprintf("uncoalesced %s, with scattered lanes", a.Kind),
			"order the data or the work so that a subgroup's elements lie together")
	}
	if a.Serialized > 0 {
		cure := "combine the values within the subgroup first, or keep several copies of the element"
		add("contention", weight*float64(a.Serialized), a.contention(), "contended atomic", cure)
	}
	if a.Space == buffer && a.Kind != "atomic" && a.Width < narrowBytes && regular && stride == width {
		// A wider access would save the instruction as well as its request.
		add("narrow", (1+bufferRequestCost)*float64(a.Requests)*(1-float64(a.Width)/widestVector), plural(int64(a.Width), "byte")+" a lane",
			"narrow "+a.Kind, "have each lane move a vector of up to 16 bytes")
	}
	return list
}

// sectorsIfAligned returns the sectors that a request would take if it began where one does.
func (m Model) sectorsIfAligned(q machine.Request) int64 {
	first := slices.Min(q.Addresses)
	q.Addresses = slices.Clone(q.Addresses)
	for i := range q.Addresses {
		q.Addresses[i] -= first
	}
	sectors, _ := overSectors(q, int64(m.SectorBytes))
	return int64(len(sectors))
}

// keepsPlaces reports whether each lane takes the element of its own number, so that any gaps are those of idle lanes.
func keepsPlaces(q machine.Request) bool {
	for i, lane := range q.Lanes {
		if q.Addresses[i]-q.Addresses[0] != int64((lane-q.Lanes[0])*q.Width) {
			return false
		}
	}
	return true
}

// isScattered reports whether a request has no rows: no distance between its neighbouring elements makes up half of them.
func isScattered(q machine.Request) bool {
	addresses, seen := slices.Compact(slices.Sorted(slices.Values(q.Addresses))), map[int64]int{}
	for i, at := range addresses[1:] {
		if seen[at-addresses[i]]++; 2*seen[at-addresses[i]] >= len(addresses)-1 {
			return false
		}
	}
	return true
}

// strideOf returns the bytes from one lane to the next, if three in four keep that distance. The rest may start a new row.
func strideOf(q machine.Request) (stride int64, regular bool) {
	seen, gaps := map[int64]int{}, len(q.Lanes)-1
	for i := range gaps {
		stride = (q.Addresses[i+1] - q.Addresses[i]) / int64(q.Lanes[i+1]-q.Lanes[i])
		if seen[stride]++; 4*seen[stride] >= 3*gaps {
			return stride, true
		}
	}
	return 0, false
}

// units returns what a transaction is called in a space.
func units(space string, n float64) string {
	names := map[string][2]string{buffer: {"sector", "sectors"}, workgroup: {"pass", "passes"}}[space]
	if n == 1 {
		return "1 " + names[0]
	}
	return number(n) + " " + names[1]
}

func (a *Access) perRequest() string {
	text := units(a.Space, ratio(a.Transactions, a.Requests)) + " a request"
	if a.Transactions > a.Ideal {
		text += " where " + number(ratio(a.Ideal, a.Requests)) + " would do"
	}
	return text
}

func (a *Access) contention() string {
	return number(1+ratio(a.Serialized, a.Requests)) + " lanes of a subgroup take turns at one address"
}
