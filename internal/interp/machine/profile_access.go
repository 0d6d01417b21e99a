package machine

import (
	"cmp"
	"math/bits"
	"slices"
)

// Coalescing, bank conflicts and contention: what one subgroup's access to memory costs.

const (
	// BankBytes is the width of a bank of workgroup (shared) memory.
	BankBytes = 4
	// widestRequest is the most bytes that a lane moves in one instruction.
	widestRequest = 16
)

// AccessCount is what a load, a store or an atomic cost in one kind of memory.
type AccessCount struct {
	*Site
	// Kind is "load", "store" or "atomic".
	Kind string
	// Memory names what it accesses, which is a buffer unless Workgroup is set.
	Memory    string
	Workgroup bool
	// A request is one subgroup's. A transaction is a sector of a buffer, or one pass over the banks.
	// Ideal is the fewest that so many bytes could take.
	Requests, Transactions, Ideal int64
	// Serialized counts, for an atomic, the lanes of each request that wait for another at the busiest address.
	Serialized int64
	// Reloaded counts the sectors that a load shares with its subgroup's last load from the buffer.
	Reloaded int64
	// Worst is the first of the requests that wasted most.
	Worst Request

	// guessed says that the memory is only known as the kernel runs.
	guessed bool
}

// Request is one subgroup's access. Each of its Lanes moves Width bytes at one of the Addresses.
type Request struct {
	Width     int
	Lanes     []int
	Addresses []int64
	// Phase is how many lanes in a row share the banks, in workgroup memory.
	Phase                           int
	Transactions, Ideal, Serialized int64

	batch int64
}

// Waste is what a request takes beyond the least.
func (q *Request) Waste() int64 { return q.Transactions - q.Ideal + q.Serialized }

// outranks orders requests in a way that does not depend on the cores.
func (q *Request) outranks(other *Request) bool {
	return q.Width != 0 && (other.Width == 0 || cmp.Or(cmp.Compare(q.Waste(), other.Waste()), cmp.Compare(other.batch, q.batch)) > 0)
}

func (a *AccessCount) add(other *AccessCount, scaled func(int64) int64) {
	a.Requests, a.Transactions = a.Requests+scaled(other.Requests), a.Transactions+scaled(other.Transactions)
	a.Ideal, a.Serialized = a.Ideal+scaled(other.Ideal), a.Serialized+scaled(other.Serialized)
	if a.Reloaded += scaled(other.Reloaded); other.Worst.outranks(&a.Worst) {
		a.Worst = other.Worst
	}
}

// tileShape is where a cooperative matrix lies: in so many lines of some bytes, a stride apart.
type tileShape struct{ lines, bytes, stride int64 }

// requestRoom is a worker's room for one request.
type requestRoom struct {
	Request
	// sectors has those that it touches in a buffer, in order.
	sectors []int64
	sorted  []int64
	depths  []int64 // by bank
}

// lastLoad is what a subgroup of a batch has last loaded from a buffer.
type lastLoad struct {
	sectors []int64
	batch   int64
}

// reloaded returns the Reloaded sectors of the request in the worker's room, which is that of the subgroup at a lane.
func (w *worker) reloaded(m *memory, first int) (shared int64) {
	p := w.profiler
	if p.lastLoads[m.id] == nil {
		p.lastLoads[m.id] = make([]lastLoad, w.width)
	}
	last, now := &p.lastLoads[m.id][first], p.room.sectors
	for before := last.sectors; last.batch == w.batch && len(before) > 0 && len(now) > 0; {
		switch {
		case before[0] < now[0]:
			before = before[1:]
		case before[0] > now[0]:
			now = now[1:]
		default:
			before, now, shared = before[1:], now[1:], shared+1
		}
	}
	last.sectors, last.batch = append(last.sectors[:0], p.room.sectors...), w.batch
	return shared
}

// widthOf returns how many of the bytes that are left one instruction moves.
func widthOf(left int64) int64 { return 1 << (bits.Len64(uint64(min(left, widestRequest))) - 1) }

// counting returns the transfer of an access, with the counting of its requests ahead of it.
func (b *Builder) counting(a *access, transfer func(*worker, *memory, lanes)) func(*worker, *memory, lanes) {
	if a.memory != nil && a.memory.class != deviceMemory && a.memory.class != workgroupMemory {
		return transfer
	}
	// There are two counts, for a buffer and for workgroup memory, unless the memory is known.
	first := len(b.profile.accesses)
	count := AccessCount{Site: a.site, Kind: [...]string{"load", "store", "atomic"}[a.kind], Memory: a.name, guessed: a.memory == nil}
	if count.guessed {
		b.profile.accesses = append(b.profile.accesses, count)
	} else if a.memory.class == deviceMemory {
		count.Memory = a.memory.name
	}
	count.Workgroup = count.guessed || a.memory.class == workgroupMemory
	b.profile.accesses = append(b.profile.accesses, count)

	class, size, instructions := memoryInstruction, int64(b.launch.subgroup), int64(0)
	if a.kind == atomicUpdate {
		class = atomicInstruction
	}
	// Which lane moves what of a matrix is not defined. These go down its lines, as those of NVIDIA's ldmatrix do.
	piece := min(a.tile.bytes&-a.tile.bytes, widestRequest)
	var pieces []int64
	for along := int64(0); along < a.tile.bytes; along += piece {
		for line := range a.tile.lines {
			pieces = append(pieces, line*a.tile.stride+along)
		}
	}
	instructions = (int64(len(pieces)) + size - 1) / size
	for done := int64(0); pieces == nil && done < a.extent; done += widthOf(a.extent - done) {
		instructions++
	}
	b.Issue(class, int(instructions))

	return func(w *worker, m *memory, ls lanes) {
		if m.class != deviceMemory && m.class != workgroupMemory {
			transfer(w, m, ls)
			return
		}
		sum, q := &w.profiler.accesses[first], &w.profiler.room
		if count.guessed && m.class == workgroupMemory {
			sum = &w.profiler.accesses[first+1]
		}
		w.countSubgroups(ls, func(members lanes, first, _ int) {
			for offsets := range slices.Chunk(pieces, int(size)) {
				q.begin(piece, len(offsets))
				for i, offset := range offsets {
					q.Lanes[i], q.Addresses[i] = i, w.addrs[members[0]]+offset
				}
				w.countRequest(a, sum)
			}
			for done := int64(0); pieces == nil && done < a.extent; done += int64(q.Width) {
				q.begin(widthOf(a.extent-done), len(members))
				for i, l := range members {
					q.Lanes[i], q.Addresses[i] = int(l)-first, w.addrs[l]+done
				}
				if w.countRequest(a, sum); a.kind == Load && !sum.Workgroup {
					sum.Reloaded += w.reloaded(m, first)
				}
			}
		})
		transfer(w, m, ls)
	}
}

func (q *requestRoom) begin(width int64, lanes int) {
	q.Width, q.Lanes, q.Addresses = int(width), slices.Grow(q.Lanes[:0], lanes)[:lanes], slices.Grow(q.Addresses[:0], lanes)[:lanes]
}

// countRequest adds the request in the worker's room to a sum.
func (w *worker) countRequest(a *access, sum *AccessCount) {
	// A lane that writes far from the others takes a page of shadow memory to itself, which is slow.
	const requestCost, laneCost, scatterCost = 50, 4, 300
	q := &w.profiler.room
	w.work += requestCost + laneCost*int64(len(q.Lanes))
	if q.Serialized, q.Phase, q.batch = 0, 0, w.batch; sum.Workgroup {
		q.countPasses(w.profile.Banks, a.kind == Load)
	} else {
		q.countSectors(w.profile.SectorBytes)
	}
	if !sum.Workgroup && a.writes() {
		w.work += scatterCost * (q.Transactions - q.Ideal)
	}
	if a.kind == atomicUpdate && !a.onlyLoads {
		q.countContention()
	}
	sum.Requests, sum.Transactions = sum.Requests+1, sum.Transactions+q.Transactions
	sum.Ideal, sum.Serialized = sum.Ideal+q.Ideal, sum.Serialized+q.Serialized
	if q.outranks(&sum.Worst) {
		sum.Worst = q.Request
		sum.Worst.Lanes, sum.Worst.Addresses = slices.Clone(q.Lanes), slices.Clone(q.Addresses)
	}
}

// inOrder returns addresses in increasing order, in a list that the next call may reuse.
func (q *requestRoom) inOrder(addresses []int64) []int64 {
	if slices.IsSorted(addresses) {
		return addresses
	}
	q.sorted = append(q.sorted[:0], addresses...)
	slices.Sort(q.sorted)
	return q.sorted
}

// countSectors counts the sectors that the lanes touch, and those that their distinct bytes would fill.
func (q *requestRoom) countSectors(sectorBytes int) {
	shift, width := sizeShift(int64(sectorBytes))&63, int64(q.Width)
	var bytes, nextByte, nextSector int64
	sectors := q.sectors[:0]
	for _, at := range q.inOrder(q.Addresses) {
		end := at + width
		for nextSector = max(at>>shift, nextSector); nextSector<<shift < end; nextSector++ {
			sectors = append(sectors, nextSector)
		}
		bytes, nextByte = bytes+end-max(at, nextByte), end
	}
	q.Transactions, q.Ideal, q.sectors = int64(len(sectors)), (bytes-1)>>shift+1, sectors
}

// countPasses counts the passes over the banks. The lanes go in phases of as many as could fill the banks: half
// a warp for 64-bit accesses, and a quarter for 128-bit ones. Only the lanes of one phase can conflict.
func (q *requestRoom) countPasses(banks int, load bool) {
	q.Phase = max(banks*BankBytes/max(q.Width, BankBytes), 1)
	if load && q.Width > BankBytes && (q.sharedInPairs(1) || q.sharedInPairs(2)) {
		q.Phase *= 2
	}
	q.Transactions, q.Ideal, q.depths = 0, 0, slices.Grow(q.depths[:0], banks)[:banks]
	for from := 0; from < len(q.Lanes); {
		to, end := from, q.Lanes[from]|(q.Phase-1)
		for to < len(q.Lanes) && q.Lanes[to] <= end {
			to++
		}
		// A bank gives one word in a pass, to any number of lanes (a broadcast).
		clear(q.depths)
		var deepest, words, next int64
		for _, at := range q.inOrder(q.Addresses[from:to]) {
			for next = max(next, at/BankBytes); next*BankBytes < at+int64(q.Width); next++ {
				depth := &q.depths[int(next)&(banks-1)]
				*depth++
				deepest, words = max(deepest, *depth), words+1
			}
		}
		q.Transactions, q.Ideal, from = q.Transactions+deepest, q.Ideal+(words-1)/int64(banks)+1, to
	}
}

// sharedInPairs reports whether any two lanes whose numbers differ in just one bit have the same address.
func (q *requestRoom) sharedInPairs(bit int) bool {
	for i, lane := range q.Lanes {
		for j := i + 1; j <= i+bit && j < len(q.Lanes); j++ {
			if q.Lanes[j] == lane^bit && q.Addresses[j] != q.Addresses[i] {
				return false
			}
		}
	}
	return true
}

// countContention counts the lanes that wait their turn at the busiest address.
func (q *requestRoom) countContention() {
	addresses, waiting := q.inOrder(q.Addresses), int64(0)
	for i := 1; i < len(addresses); i++ {
		if waiting++; addresses[i] != addresses[i-1] {
			waiting = 0
		}
		q.Serialized = max(q.Serialized, waiting)
	}
}
