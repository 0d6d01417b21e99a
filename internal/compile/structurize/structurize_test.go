package structurize

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// walker takes a path through a graph that depends on its seed alone.
type walker struct {
	random uint64
	path   []int
	next   int
}

const maxPath = 200

// visit records a block and chooses one of its n successors.
func (w *walker) visit(block, n int) int {
	w.path = append(w.path, block)
	w.random = w.random*6364136223846793005 + 1442695040888963407
	return int(w.random>>33) % max(n, 1)
}

func (w *walker) walk(blocks []Block) {
	for block := 0; len(w.path) < maxPath; {
		successors := blocks[block].Successors
		choice := w.visit(block, len(successors))
		if len(successors) == 0 {
			return
		}
		block = successors[choice]
	}
}

// lockstep runs a plan on several walkers as a subgroup would.
type lockstep struct {
	blocks []Block
	plan   *Plan
	// groups holds how many walkers ran each visit to a block with a collective op.
	groups []int
}

func filter(walkers []*walker, keep func(*walker) bool) []*walker {
	return slices.DeleteFunc(slices.Clone(walkers), func(w *walker) bool { return len(w.path) >= maxPath || !keep(w) })
}

func startsAt(n *Node, label int) bool {
	return label == n.First || n.Kind == Cycle && n.First <= label && label < n.Last
}

func (s *lockstep) run(nodes []*Node, active []*walker) {
	for _, n := range nodes {
		if active = filter(active, func(*walker) bool { return true }); len(active) == 0 {
			return
		}
		switch n.Kind {
		case Run:
			s.block(n, active)
		case Guard:
			s.run(n.Body, filter(active, func(w *walker) bool { return startsAt(n.Body[0], w.next) }))
		default:
			for inside := active; len(inside) > 0; {
				s.run(n.Body, inside)
				inside = filter(inside, func(w *walker) bool { return startsAt(n, ^w.next) })
				for _, w := range inside {
					w.next = ^w.next
				}
			}
		}
	}
}

func (s *lockstep) block(n *Node, active []*walker) {
	if s.blocks[n.Block].Scope != Invocation {
		s.groups = append(s.groups, len(active))
	}
	taking := make([][]*walker, len(n.Arms)+1)
	for _, w := range active {
		choice := w.visit(n.Block, len(n.Arms))
		taking[choice] = append(taking[choice], w)
	}
	for i, arm := range n.Arms {
		for _, w := range taking[i] {
			if w.next = s.plan.Labels[s.blocks[n.Block].Successors[i]]; arm.Back {
				w.next = ^w.next
			}
		}
		s.run(arm.Body, taking[i])
	}
}

// follow checks that the plan takes each walker along the path that the graph does.
func follow(t require.TestingT, blocks []Block) *lockstep {
	plan, err := Build(blocks)
	require.NoError(t, err)
	s := &lockstep{blocks: blocks, plan: plan}
	var walkers []*walker
	for seed := range 8 {
		walkers = append(walkers, &walker{random: uint64(seed) << 40})
	}
	s.run(plan.Body, walkers)
	for seed, got := range walkers {
		want := &walker{random: uint64(seed) << 40}
		want.walk(blocks)
		require.Equal(t, want.path, got.path)
	}
	return s
}

func graphOf(successors ...[]int) []Block {
	blocks := make([]Block, len(successors))
	for i, s := range successors {
		blocks[i].Successors = s
	}
	return blocks
}

// measure returns the number of nodes in a plan, and how deeply they nest.
func measure(nodes []*Node) (size, depth int) {
	for _, n := range nodes {
		size++
		bodies := [][]*Node{n.Body}
		for _, arm := range n.Arms {
			bodies = append(bodies, arm.Body)
		}
		for _, body := range bodies {
			s, d := measure(body)
			size, depth = size+s, max(depth, d+1)
		}
	}
	return size, depth
}

func TestAnyGraphKeepsItsPaths(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(2, 40).Draw(t, "blocks")
		blocks := make([]Block, n)
		for i := range n - 1 {
			blocks[i].Successors = rapid.SliceOfN(rapid.IntRange(1, n-1), 1, 4).Draw(t, "successors")
			blocks[i].Scope = rapid.SampledFrom([]Scope{Invocation, Invocation, Invocation, Subgroup, Workgroup}).Draw(t, "scope")
		}
		size, _ := measure(follow(t, blocks).plan.Body)
		require.LessOrEqual(t, size, 4*n)
	})
}

func TestStructuredGraphNeedsNoGuard(t *testing.T) {
	// A while loop around an if with an else.
	s := follow(t, graphOf([]int{1}, []int{2, 6}, []int{3, 4}, []int{5}, []int{5}, []int{1}, nil))
	size, _ := measure(s.plan.Body)
	require.Equal(t, 7+1, size)
	require.Equal(t, While, s.plan.Body[1].Kind)
	require.Equal(t, 1, s.plan.Body[1].Exit)
}

func TestInvocationsMeetAtBarriers(t *testing.T) {
	tests := map[string]struct {
		blocks   []Block
		barriers []int
	}{
		"after a loop with two exits": {graphOf([]int{1}, []int{2, 3}, []int{1, 4}, []int{4}, nil), []int{4}},
		"after crossing branches":     {graphOf([]int{1, 2}, []int{3, 4}, []int{3, 4}, []int{5}, []int{5}, nil), []int{5}},
		"in a loop with two entries":  {graphOf([]int{1, 2}, []int{2}, []int{1, 3}, []int{2}), []int{2}},
		"two in such a loop":          {graphOf([]int{1, 2}, []int{2}, []int{3, 4}, []int{4}, []int{1, 2}), []int{2, 4}},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			for _, b := range test.barriers {
				test.blocks[b].Scope = Workgroup
			}
			groups := follow(t, test.blocks).groups
			// Later on, walkers drop out at the end of their paths.
			groups = groups[:min(len(groups), maxPath/4)]
			require.Equal(t, slices.Repeat([]int{8}, max(len(groups), 1)), groups)
		})
	}
}

// ladder returns a chain in which each block also branches to the one that other names.
func ladder(n int, other func(i int) int) []Block {
	blocks := make([]Block, n)
	for i := range n - 1 {
		blocks[i].Successors = []int{i + 1, other(i)}
	}
	return blocks
}

func TestLongGraphsStayShallow(t *testing.T) {
	const n = 3000
	for name, other := range map[string]func(int) int{
		"early exits":  func(int) int { return n - 1 },
		"nested loops": func(i int) int { return max(i-1, 1) },
	} {
		t.Run(name, func(t *testing.T) {
			size, depth := measure(follow(t, ladder(n, other)).plan.Body)
			require.LessOrEqual(t, size, 3*n)
			require.LessOrEqual(t, depth, maxBranchDepth+2*MaxLoopDepth+4)
		})
	}
}

func TestBarrierTooDeepInLoops(t *testing.T) {
	blocks := ladder(200, func(i int) int { return max(i-1, 1) })
	blocks[190].Scope = Workgroup
	_, err := Build(blocks)
	require.Equal(t, &DepthError{Block: 190}, err)
}
