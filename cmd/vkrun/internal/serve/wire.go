package serve

import (
	"bufio"
	"encoding/json"
	"io"
	"net"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/report"
	"github.com/vkrun/vkrun/internal/args"
	"github.com/vkrun/vkrun/internal/memlimit"
	"github.com/vkrun/vkrun/internal/value/npy"
)

type request struct {
	Command string
	// Words and Dir are bytes, since a file's name need not be UTF-8.
	Words [][]byte
	Dir   []byte
	// Sources has the blob for each FILE that is none.
	Sources map[string]int
	Values  []suppliedValue
	Sizes   []int64
	blobs   [][]byte
}

// suppliedValue is args.Supplied with its key for args.WithSupplied.
type suppliedValue struct {
	Key            string
	Array          *array
	Group          int
	Offset         int64
	Tangled        bool
	OverlapsItself bool `json:"overlaps_itself"`
}

// array is in row-major order and little-endian.
type array struct {
	DType string  `json:"dtype"`
	Shape []int64 `json:"shape,omitempty"`
	Blob  int     `json:"blob"`
}

func (v suppliedValue) supplied(blobs [][]byte) *args.Supplied {
	s := &args.Supplied{Group: v.Group, Offset: v.Offset, Tangled: v.Tangled, OverlapsItself: v.OverlapsItself}
	if a := v.Array; a != nil {
		s.Array = &npy.Array{DType: a.DType, Shape: a.Shape, Data: blobs[a.Blob]}
	}
	return s
}

func readRequest(in *bufio.Reader) (*request, error) {
	line, err := in.ReadBytes('\n')
	if err != nil {
		return nil, err
	}
	r := &request{}
	if err := json.Unmarshal(line, r); err != nil {
		return nil, err
	}
	for _, size := range r.Sizes {
		if err := memlimit.Reserve("receiving an array", size); err != nil {
			return nil, err
		}
		blob := make([]byte, size)
		if _, err := io.ReadFull(in, blob); err != nil {
			return nil, err
		}
		r.blobs = append(r.blobs, blob)
	}
	return r, nil
}

type reply struct {
	ExitCode int `json:"exit_code"`
	// Output is what --json prints.
	Output json.RawMessage `json:"output"`
	// Failed is the first run that failed, and Text says in words what went wrong.
	Failed *report.Run `json:"failed"`
	Text   string      `json:"text"`
	// Retire asks for a new process, since the device may be lost or still at work.
	Retire bool `json:"retire"`
	// Changed has the blob for each of the request's Values that has new contents.
	Changed map[int]int `json:"changed,omitempty"`
	// Results has nil for one that is not made of numbers.
	Results []*array `json:"results,omitempty"`
	Files   []int    `json:"files,omitempty"`
	Sizes   []int    `json:"sizes,omitempty"`
	blobs   [][]byte
}

// add returns the number of a new blob.
func (r *reply) add(blob []byte) int {
	r.blobs, r.Sizes = append(r.blobs, blob), append(r.Sizes, len(blob))
	return len(r.blobs) - 1
}

func (r *reply) write(w io.Writer) error {
	line, err := json.Marshal(r)
	if err == nil {
		message := append(net.Buffers{append(line, '\n')}, r.blobs...)
		_, err = message.WriteTo(w)
	}
	return err
}
